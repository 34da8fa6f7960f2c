/* Who is at the other end of a connection, by the kernel's word, and what that user holds. */
#pragma once

#include "failure.h"

#include <bsd/sys/queue.h>
#include <stdatomic.h>
#include <sys/types.h>

struct rpc;

/* Of all of one user's connections together. */
struct usage {
    LIST_ENTRY(usage) link;
    uid_t uid;
    size_t connections, inbox_bytes, waiting_calls, waiting_bytes;
    atomic_size_t batch_bytes; /* a retry's batch grows on the store's thread */
};

struct peer {
    uid_t uid;
    char *identity;
    bool is_admin; /* the daemon's own user, who may do anything and has no mere share */
    struct usage *usage;
};

/* Refuses whoever may not connect. */
bool peer_admit(struct rpc *rpc, int socket, struct peer *peer, struct failure *failure);
void peer_leave(struct peer *peer);
