libtpool(3) "tpool"

# NAME

libtpool - submit jobs to tpoold and collect their results

# SYNOPSIS

```
#include <tpool.h>

cc program.c $(pkg-config --cflags --libs tpool)
```

# DESCRIPTION

Each call to *tpoold*(1) gives a future. Wait for it, or put the handle's
descriptor in your own event loop. When the daemon goes away the library
reconnects for up to 60 s and carries on, and no submit is doubled.

The library never prints, exits, raises SIGPIPE or starts a thread. A handle and
its futures belong to one thread at a time, and not to a forked child. Times are
in seconds. _tpool.h_ has the types, and says of each function who owns what.

## The handle

*tpool_open*(), *tpool_close*(), *tpool_version*()
	The first call on a handle connects, and starts the daemon unless the flags
	have *TPOOL_NO_START*. With *TPOOL_SYSTEM* it uses the daemon that all users
	share, and starts none. Jobs go on when the handle is closed.

*tpool_error*()
	The code and one-line message of the latest failure.

*tpool_fd*(), *tpool_process*()
	Call the second whenever the descriptor is readable.

## Parameters

*tpool_command*(), *tpool_params*(), *tpool_params_free*()
	A job with this process's environment; empty parameters. Both are jansson
	objects, and the call that you pass them to takes them over.

*tpool_set_text*(), *tpool_set_number*(), *tpool_set_flag*(), *tpool_add_id*()
	Set a field. A job's fields are the job options of *tpctl*(1), with \_ for -.

## Jobs

*tpool_submit*()
	Waits until the job is on disk, and returns its id or -1.

*tpool_get*(), *tpool_await*(), *tpool_cancel*()
	Futures of the job as it is now, of its result, and of its processes' end.

*tpool_read*()
	Copies its output from an offset.

*tpool_watch*(), *tpool_take*(), *tpool_poll*()
	Watched jobs come in order of finishing. The flag *watch* on a job watches
	it from its submit.

*tpool_call*(), *tpool_next_event*()
	Any method of the protocol; the events after *events.subscribe*.

## Futures

*tpool_future_done*(), *tpool_future_wait*()
	Whether the answer has come, now or within a time.

*tpool_future_job*(), *tpool_future_result*(), *tpool_future_error*()
	These wait. What they return belongs to the future.

*tpool_future_descriptor*()
	The file that an answer to *job.output* came with.

*tpool_future_free*()
	A call that is under way goes on, and its answer is dropped.

## Warm programs

*tpool_warm*()
	In a pool's warm program, returns true in a new fork for each job; the first
	process stays in the call and exits there. Elsewhere it returns false.

# EXAMPLE

```
struct tpool *tpool = tpool_open(NULL, 0);
const char *argv[] = {"make", "check", NULL};
int64_t id = tpool_submit(tpool, tpool_command(tpool, argv, NULL));
struct tpool_future *future = id < 0 ? NULL : tpool_await(tpool, id);
const struct tpool_job *job = tpool_future_job(future);
puts(job ? job->state_name : tpool_error(tpool)->message);
tpool_future_free(future);
tpool_close(tpool);
```

# SEE ALSO

*tpctl*(1), *tpoold*(1)
