/* Whom a job runs as. It is stored and sent as text: "UID GID GROUP...". */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct identity {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    size_t group_count;
};

/* What the kernel says of whoever connected a Unix socket. */
bool identity_of_peer(int socket, struct identity *identity);
/* The caller frees it. */
char *identity_format(const struct identity *identity);
/* `text` may be NULL. Free the identity whatever the result. */
bool identity_parse(const char *text, struct identity *identity);
void identity_free(struct identity *identity);
