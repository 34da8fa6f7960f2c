tpctl(1) "tpool"

# NAME

tpctl - queue commands, watch them and collect their results

# SYNOPSIS

*tpctl* [*--system*] [_VERB_] [_OPTION_...] [_ARGUMENT_...]

# DESCRIPTION

*tpctl* runs commands as jobs in the pools of *tpoold*(1), which it starts when
none runs. With no verb it lists the jobs. A job runs in the directory, and with
the environment and umask, of the *tpctl* that submitted it.

With *--system* it uses the daemon that all users share, and starts none. There
*last* and filters mean your own jobs, unless *--user* names others.

A job is *waiting* (for a time, another job or a release), *queued* or
*running*, and then for good *succeeded*, *failed*, *timed-out*, *cancelled*,
*discarded*, *skipped* or *lost*.

_JOBS_ is ids, ranges such as 5-20, *last*, or filters; a job must meet all that
are given. A duration _D_ is like 250ms, 30s, 1h30m or 2d, and a bare number is
seconds. A _SIZE_ is like 512K or 2G, in powers of 1,024.

# VERBS

@VERBS@
# FILTERS

@FILTERS@
# JOB OPTIONS

@JOB_OPTIONS@
# SETTINGS

@SETTINGS@
# EXIT STATUS

*run*, *await* and *map* exit as the job did; of several jobs, as the first that
did not succeed. Any other code comes with a line on stderr that names the cause.

*128*+_N_
	The job died of signal _N_.

*126*, *127*
	It could not be started; its program was not found.

*125*
	*tpctl* itself failed.

*124*
	The job passed its time limit.

*123*
	It was cancelled, discarded, skipped or lost.

*75*
	Not now: the pool is full, or a wait ran out.

# ENVIRONMENT

*TPOOL_DIR*
	The instance folder. See *tpoold*(1).

*TPOOL_SOCKET*
	The socket of a daemon to use instead. None is started.

*TPOOL_SYSTEM_SOCKET*
	The socket for *--system*, in place of /run/tpool/socket.

*TPOOL_AUTOSTART*
	With 0, no daemon is started.

*NO_COLOR*
	Turns colour and progress bars off.

A job gets *TPOOL_JOB_ID*, *TPOOL_POOL*, *TPOOL_WORKER*, *TPOOL_SLOT* (from 0,
unique among its pool's running jobs) and *TPOOL_ATTEMPT* (from 1).

# EXAMPLES

```
id=$(tpctl submit --timeout 1h --retries 2 make check)
tpctl submit --after "$id" make install
find . -name '*.log' -print0 | tpctl map -0 gzip
tpctl retry --state failed
```

# SEE ALSO

*tpoold*(1), *libtpool*(3), *tpoold.yaml*(5)
