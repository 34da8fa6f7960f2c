#include "owner.h"

#include "xalloc.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Where ids once had 16 bits, the plain calls still do. */
#ifdef SYS_setresuid32
#define ID_CALL(name) SYS_##name##32
#else
#define ID_CALL(name) SYS_##name
#endif

static char *owner_as_text;
static struct identity owner;
static bool is_whole;

void owner_set(const char *text)
{
    free(owner_as_text);
    identity_free(&owner);
    owner_as_text = xstrdup(text);
    is_whole = identity_parse(text, &owner);
}

const char *owner_text(void)
{
    return owner_as_text;
}

const struct identity *owner_get(void)
{
    return owner_as_text ? &owner : NULL;
}

bool owner_give(int descriptor)
{
    return !owner_as_text || descriptor < 0 || fchown(descriptor, owner.uid, (gid_t)-1) == 0;
}

/* The calls are raw, as libc's would act on the threads that it believes this process to have.
 *
 * The saved uid stays 0 until exec overwrites it. It opens no file, but bars the owner from tracing
 * a process whose memory is the worker's, whatever fs.suid_dumpable says. */
__attribute__((no_sanitize_address)) bool owner_become(void)
{
    if (!owner_as_text)
        return true;
    errno = EINVAL;
    return is_whole && prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0L, 0L, 0L) == 0 &&
           syscall(ID_CALL(setgroups), owner.group_count, owner.groups) == 0 &&
           syscall(ID_CALL(setresgid), owner.gid, owner.gid, owner.gid) == 0 &&
           syscall(ID_CALL(setresuid), owner.uid, owner.uid, 0) == 0 &&
           prctl(PR_SET_DUMPABLE, 0L) == 0;
}
