#include "peer.h"

#include "identity.h"
#include "server.h"
#include "tpool_limits.h"

#include <unistd.h>

static struct usage *usage_of(struct rpc *rpc, uid_t uid)
{
    struct usage *usage;
    LIST_FOREACH(usage, &rpc->usages, link)
        if (usage->uid == uid)
            return usage;
    usage = xcalloc(1, sizeof *usage);
    usage->uid = uid;
    LIST_INSERT_HEAD(&rpc->usages, usage, link);
    return usage;
}

/* To a shared daemon the mode of its socket says who may connect. */
bool peer_admit(struct rpc *rpc, int socket, struct peer *peer, struct failure *failure)
{
    CLEANUP(identity_free) struct identity identity;
    if (!identity_of_peer(socket, &identity))
        return fail_errno(failure, "cannot tell who has connected");
    bool is_admin = identity.uid == geteuid();
    if (!is_admin && !rpc->core->is_shared)
        return fail(failure, FAILURE_REQUEST, "only the daemon's owner (uid %u) may connect",
                    geteuid());
    struct usage *usage = usage_of(rpc, identity.uid);
    if (!is_admin && usage->connections >= SHARE_CONNECTIONS)
        return fail(failure, FAILURE_LIMIT, "one user may have %d connections at most",
                    SHARE_CONNECTIONS);
    usage->connections++;
    *peer = (struct peer){identity.uid, identity_format(&identity), is_admin, usage};
    return true;
}

void peer_leave(struct peer *peer)
{
    if (--peer->usage->connections == 0) {
        LIST_REMOVE(peer->usage, link);
        free(peer->usage);
    }
    free(peer->identity);
}
