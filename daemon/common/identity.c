#include "identity.h"

#include "buffer.h"
#include "xalloc.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

bool identity_of_peer(int socket, struct identity *identity)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    *identity = (struct identity){0};
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    size = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) != 0 && errno != ERANGE)
        return false;
    *identity =
        (struct identity){peer.uid, peer.gid, size ? xmalloc(size) : NULL, size / sizeof(gid_t)};
    return !size || getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, identity->groups, &size) == 0;
}

char *identity_format(const struct identity *identity)
{
    struct buffer text = {0};
    char piece[32];
    buffer_append(&text, piece,
                  (size_t)snprintf(piece, sizeof piece, "%u %u", identity->uid, identity->gid));
    for (size_t i = 0; i < identity->group_count; i++)
        buffer_append(&text, piece,
                      (size_t)snprintf(piece, sizeof piece, " %u", identity->groups[i]));
    return text.data;
}

/* The highest id is refused: to the kernel it means "leave as it is". */
static bool take_id(const char **text, uint32_t *id)
{
    char *end;
    unsigned long long number = strtoull(*text, &end, 10);
    bool is_id = isdigit((unsigned char)**text) && number < UINT32_MAX;
    *id = (uint32_t)number;
    *text = end + (*end == ' ');
    return is_id;
}

bool identity_parse(const char *text, struct identity *identity)
{
    *identity = (struct identity){0};
    if (!text || !take_id(&text, &identity->uid) || !take_id(&text, &identity->gid))
        return false;
    identity->groups = xcalloc(strlen(text) / 2 + 1, sizeof(gid_t));
    while (*text)
        if (!take_id(&text, &identity->groups[identity->group_count++]))
            return false;
    return true;
}

void identity_free(struct identity *identity)
{
    free(identity->groups);
    *identity = (struct identity){0};
}
