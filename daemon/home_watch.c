/* Deletions in the instance folder. Nothing else there wakes the daemon, which is why this does not
 * use uv_fs_event: that reports every write to the store. */
#include "daemon.h"

#include "instance.h"
#include "layout.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    /* Time for an `rm -r` to finish, which a new file in the folder would make fail. */
    MEND_MILLISECONDS = 500,
};

struct home_watch {
    struct daemon *daemon;
    int file;
    uv_poll_t poll;
    uv_timer_t mender;
};

static bool is_gone(const char *name)
{
    return access(name, F_OK) != 0 && errno == ENOENT;
}

/* That of a shared daemon lies elsewhere. */
static bool lacks_socket(const struct daemon *daemon)
{
    return !daemon->home.system_socket && is_gone(INSTANCE_SOCKET);
}

static bool listen_again(struct daemon *daemon, struct failure *failure)
{
    int old = daemon->home.listener;
    daemon->home.is_activated = false;
    bool listens = home_listen(&daemon->home, failure);
    if (listens)
        rpc_replace_listener(daemon->rpc, daemon->home.listener);
    close(daemon->home.listener);
    daemon->home.listener = old;
    return listens;
}

static bool lock_again(struct home *home, struct failure *failure)
{
    int old = home->lock;
    bool locked = home_lock(home, failure);
    close(locked ? old : home->lock);
    if (!locked)
        home->lock = old;
    return locked;
}

static void mend(uv_timer_t *timer)
{
    struct daemon *daemon = ((struct home_watch *)timer->data)->daemon;
    struct failure failure;
    if (!home_make_subfolders(&daemon->home, &failure))
        daemon_log("%s", failure.message);
    if (is_gone(INSTANCE_LOCK) && !lock_again(&daemon->home, &failure))
        daemon_log("%s", failure.message);
    if (!lacks_socket(daemon) || listen_again(daemon, &failure))
        uv_timer_stop(timer);
}

static void look(struct home_watch *watch)
{
    struct daemon *daemon = watch->daemon;
    if (is_gone(LAYOUT_STORE) || is_gone(LAYOUT_STORE_LOG)) {
        struct failure failure;
        fail(&failure, FAILURE_SYSTEM, "the daemon has left, since its store in %s was deleted",
             daemon->home.directory);
        loop_abandon(daemon, &failure);
    }
    if (lacks_socket(daemon) || is_gone(INSTANCE_LOCK) || is_gone(LAYOUT_WORKERS) ||
        is_gone(LAYOUT_OUTPUT))
        uv_timer_start(&watch->mender, mend, MEND_MILLISECONDS, MEND_MILLISECONDS);
}

static void on_deletion(uv_poll_t *poll, int status, int events)
{
    struct home_watch *watch = poll->data;
    char which[4096];
    if (read(watch->file, which, sizeof which) > 0)
        look(watch);
}

void home_watch_start(struct daemon *daemon)
{
    static struct home_watch watch;
    watch = (struct home_watch){daemon, inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
                                .poll.data = &watch, .mender.data = &watch};
    if (watch.file < 0 || inotify_add_watch(watch.file, ".", IN_DELETE | IN_MOVED_FROM) < 0) {
        daemon_log("cannot watch %s for deletions: %s", daemon->home.directory, strerror(errno));
        return;
    }
    uv_timer_init(daemon->loop, &watch.mender);
    uv_poll_init(daemon->loop, &watch.poll, watch.file);
    uv_poll_start(&watch.poll, UV_READABLE, on_deletion);
    look(&watch);
}
