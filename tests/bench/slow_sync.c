/* Becomes a command for which, as for all that it starts, every sync call takes longer.
 *
 *     slow_sync MILLISECONDS PROGRAM ARG...
 *
 * It uses seccomp because a preloaded library would miss a static program, and ptrace would slow
 * every spawn. The helpers that do the waiting stay until they are killed. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* This many syncs can wait side by side. */
    HELPERS = 8,
};

#define NOTIFY_ON(call)                                                                            \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (call), 0, 1),                                             \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

static int intercept_syncs(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        NOTIFY_ON(SYS_fsync),
        NOTIFY_ON(SYS_fdatasync),
        NOTIFY_ON(SYS_syncfs),
        NOTIFY_ON(SYS_msync),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        err(EXIT_FAILURE, "prctl");
    long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter);
    if (listener < 0)
        err(EXIT_FAILURE, "seccomp");
    return (int)listener;
}

static _Noreturn void delay_syncs(int listener, long milliseconds)
{
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0) {
            if (errno != EINTR && errno != ENOENT)
                err(EXIT_FAILURE, "seccomp");
            continue;
        }
        usleep(milliseconds * 1000);
        struct seccomp_notif_resp go_on = {.id = call.id,
                                           .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        /* This fails only when the caller has been killed meanwhile. */
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &go_on);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(EXIT_FAILURE, "usage: slow_sync MILLISECONDS PROGRAM ARG...");
    int listener = intercept_syncs();
    for (int i = 0; i < HELPERS; i++) {
        pid_t helper = fork();
        if (helper < 0)
            err(EXIT_FAILURE, "fork");
        if (helper == 0)
            delay_syncs(listener, strtol(argv[1], NULL, 10));
    }
    execvp(argv[2], argv + 2);
    err(EXIT_FAILURE, "%s", argv[2]);
}
