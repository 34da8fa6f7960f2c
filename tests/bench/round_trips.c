/* Submits /bin/true through libtpool and awaits it, COUNT times in a row. */
#include <err.h>
#include <stdlib.h>
#include <tpool.h>

static void round_trip(struct tpool *tpool)
{
    static const char *const command[] = {"/bin/true", NULL};
    int64_t id = tpool_submit(tpool, tpool_command(tpool, command, NULL));
    if (id < 0)
        errx(EXIT_FAILURE, "%s", tpool_error(tpool)->message);
    struct tpool_future *future = tpool_await(tpool, id);
    const struct tpool_job *job = tpool_future_job(future);
    if (!job || job->state != TPOOL_SUCCEEDED)
        errx(EXIT_FAILURE, "%s", job ? job->reason : tpool_error(tpool)->message);
    tpool_future_free(future);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_FAILURE, "usage: round_trips COUNT");
    struct tpool *tpool = tpool_open(NULL, TPOOL_NO_START);
    if (!tpool)
        err(EXIT_FAILURE, "tpool_open");
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
        round_trip(tpool);
    tpool_close(tpool);
    return EXIT_SUCCESS;
}
