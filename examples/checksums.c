/* Checksums files in parallel, and prints each result as it comes.
 *
 *     cc checksums.c -o checksums $(pkg-config --cflags --libs tpool)
 *     ./checksums FILE...
 */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <tpool.h>

static void submit(struct tpool *tpool, const char *file)
{
    const char *argv[] = {"sha256sum", "--", file, NULL};
    struct json_t *job = tpool_command(tpool, argv, NULL);
    tpool_set_text(job, "timeout", "10m");
    tpool_set_flag(job, "watch", true);
    if (tpool_submit(tpool, job) < 0)
        errx(2, "%s", tpool_error(tpool)->message);
}

/* tpool_future_job() would wait by itself. This is how a program with an event loop does it. */
static void wait_in_own_loop(struct tpool *tpool, const struct tpool_future *future)
{
    while (!tpool_future_done(future)) {
        poll(&(struct pollfd){.fd = tpool_fd(tpool), .events = POLLIN}, 1, -1);
        tpool_process(tpool);
    }
}

static bool print_next(struct tpool *tpool)
{
    struct tpool_future *future = tpool_take(tpool);
    wait_in_own_loop(tpool, future);
    const struct tpool_job *job = tpool_future_job(future);
    if (!job)
        errx(2, "%s", tpool_error(tpool)->message);
    bool succeeded = job->state == TPOOL_SUCCEEDED;
    if (!succeeded)
        warnx("job %lld %s: %s", (long long)job->id, job->state_name, job->reason);
    else if (job->output[TPOOL_STDOUT].data)
        fputs(job->output[TPOOL_STDOUT].data, stdout);
    tpool_future_free(future);
    return succeeded;
}

int main(int argc, char **argv)
{
    struct tpool *tpool = tpool_open(NULL, 0);
    if (!tpool)
        err(2, "tpool_open");
    for (int i = 1; i < argc; i++)
        submit(tpool, argv[i]);
    int failures = 0;
    for (int i = 1; i < argc; i++)
        failures += !print_next(tpool);
    tpool_close(tpool);
    return failures > 0;
}
