/* The warm program's side of the handshake in docs/warm.md. */
#include "tpool.h"

#include "warm_handshake.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct offer {
    int descriptors[WARM_DESCRIPTORS];
    char *text;
    char **words; /* into `text`, with a NULL after the arguments and after the variables */
    char *directory, *stdin_path;
    int argc;
};

static bool say(const char *word, const char *rest)
{
    char answer[WARM_ANSWER_BYTES];
    snprintf(answer, sizeof answer, "%s%s", word, rest);
    return send(WARM_CHANNEL, answer, strlen(answer), MSG_NOSIGNAL) > 0;
}

static bool receive(struct offer *offer)
{
    char word[16];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof offer->descriptors)];
    struct msghdr message = {.msg_iov = &(struct iovec){word, sizeof word},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(WARM_CHANNEL, &message, 0)) <= 0)
        return false;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (!header || header->cmsg_len != CMSG_LEN(sizeof offer->descriptors))
        return false;
    memcpy(offer->descriptors, CMSG_DATA(header), sizeof offer->descriptors);
    return true;
}

static char *next_word(char *word)
{
    return word + strlen(word) + 1;
}

static bool read_request(struct offer *offer)
{
    int file = offer->descriptors[WARM_REQUEST];
    struct stat status;
    if (fstat(file, &status) != 0 || !(offer->text = calloc((size_t)status.st_size + 1, 1)) ||
        pread(file, offer->text, (size_t)status.st_size, 0) != status.st_size)
        return false;
    char *end = offer->text + status.st_size;
    size_t count = 0;
    for (char *word = offer->text; word < end; word = next_word(word))
        count++;
    if (count < 4 || !(offer->words = calloc(count, sizeof *offer->words)))
        return false;
    offer->directory = offer->text;
    offer->stdin_path = next_word(offer->directory);
    char *word = next_word(offer->stdin_path);
    offer->argc = (int)strtol(word, NULL, 10);
    for (int i = 0; (word = next_word(word)) < end; i++)
        offer->words[i + (i >= offer->argc)] = word;
    return true;
}

static bool is_own_file(const char *path, const struct stat *own)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == own->st_dev && status.st_ino == own->st_ino;
}

static bool names_own_file(const char *name, const struct stat *own)
{
    if (strchr(name, '/'))
        return is_own_file(name, own);
    for (const char *folder = getenv("PATH"); folder;) {
        char path[4096];
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return is_own_file(path, own);
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return false;
}

/* A path that ends in " (deleted)" is of a file that has been replaced, and so is not found. */
static bool code_has_changed(const struct timespec *loaded)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    bool changed = !maps;
    for (char line[4352]; !changed && fgets(line, sizeof line, maps);) {
        char *path = strchr(line, '/');
        struct stat status;
        if (!path || !strstr(line, " r-xp "))
            continue;
        path[strcspn(path, "\n")] = '\0';
        changed =
            stat(path, &status) != 0 || status.st_ctim.tv_sec > loaded->tv_sec ||
            (status.st_ctim.tv_sec == loaded->tv_sec && status.st_ctim.tv_nsec > loaded->tv_nsec);
    }
    if (maps)
        fclose(maps);
    return changed;
}

/* Answers, and returns false, where the job is not to be forked. */
static bool accept_offer(struct offer *offer, const struct timespec *loaded)
{
    struct stat own;
    if (code_has_changed(loaded)) {
        say(WARM_STALE, "the warm program or a library of it has changed");
        return false;
    }
    const char *refusal = NULL;
    if (!read_request(offer) || chdir(offer->directory) != 0 || stat("/proc/self/exe", &own) != 0)
        refusal = strerror(errno);
    else if (!names_own_file(offer->words[0], &own))
        refusal = "its command is not the warm program";
    else if (*offer->stdin_path) {
        close(offer->descriptors[WARM_STDIN]);
        offer->descriptors[WARM_STDIN] = open(offer->stdin_path, O_RDONLY | O_NOCTTY);
        refusal = offer->descriptors[WARM_STDIN] < 0 ? strerror(errno) : NULL;
    }
    if (refusal)
        say(WARM_COLD, refusal);
    return !refusal;
}

/* True in the grandchild, whose parent exits. */
static bool fork_twice(void)
{
    pid_t child = fork();
    if (child == 0 && fork() != 0)
        _exit(0);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return child == 0;
}

static void close_descriptors(const struct offer *offer)
{
    for (int i = 0; i < WARM_DESCRIPTORS; i++)
        close(offer->descriptors[i]);
}

static void become_job(const struct offer *offer)
{
    int gate = offer->descriptors[WARM_GATE];
    char word[16];
    close(WARM_CHANNEL);
    setsid();
    for (int stream = WARM_STDIN; stream <= WARM_STDERR; stream++)
        dup2(offer->descriptors[stream], stream);
    if (dprintf(gate, "%d", getpid()) < 0 || TEMP_FAILURE_RETRY(read(gate, word, sizeof word)) <= 0)
        _exit(126);
    close_descriptors(offer);
    environ = offer->words + offer->argc + 1;
    program_invocation_name = offer->words[0];
    program_invocation_short_name = basename(offer->words[0]);
}

bool tpool_warm(int *argc, char ***argv)
{
    /* A job's arguments and environment live here. */
    static struct offer offer;
    if (!getenv(WARM_VARIABLE))
        return false;
    struct timespec loaded;
    clock_gettime(CLOCK_REALTIME, &loaded);
    fflush(NULL);
    if (!say(WARM_READY, ""))
        return false;
    while (receive(&offer)) {
        if (accept_offer(&offer, &loaded)) {
            if (fork_twice()) {
                become_job(&offer);
                *argc = offer.argc;
                *argv = offer.words;
                return true;
            }
            say(WARM_FORKED, "");
        }
        close_descriptors(&offer);
        free(offer.text);
        free(offer.words);
        offer = (struct offer){0};
    }
    _exit(0);
}
