/* One worker, from its start or discovery until it is gone. Its reports come by two ways, the link
 * and the journal, and their sequence numbers keep the owner from hearing any twice. */
#include "internal.h"
#include "layout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    LONGEST_PROBE_PAUSE_MS = 1000,
    KEPT_RECEIVE_BYTES = 4 << 10,
};

static const struct worker_events *events_of(const struct worker_link *link)
{
    return link->workers->setup.events;
}

static void tell_began(struct worker_link *link, const struct link_report *report)
{
    struct worker_claim claim = {.job = report->job,
                                 .attempt = report->attempt,
                                 .slot = report->slot,
                                 .started = report->started,
                                 .units = report->units};
    link->unfinished = true;
    link->job = report->job;
    link->attempt = report->attempt;
    events_of(link)->began(link->owner, &claim);
}

static void tell_ended(struct worker_link *link, const struct link_report *report)
{
    CLEANUP(attempt_free) struct attempt attempt = {0};
    if (!fields_unpack(&attempt_table, report->outcome.data, report->outcome.size, &attempt) ||
        !job_state_is_final(attempt.state)) {
        attempt_free(&attempt);
        attempt = (struct attempt){.state = JOB_LOST,
                                   .reason = xstrdup("its worker's report cannot be read")};
    }
    struct worker_result result = {
        .job = report->job,
        .attempt = report->attempt,
        .receipt = report->sequence,
        .report = &attempt,
        .output = {&report->output[STREAM_STDOUT], &report->output[STREAM_STDERR]},
        .urgent = report->urgent,
        .retiring = report->retiring,
    };
    link->unfinished = false;
    link->job = 0;
    link->retiring = report->retiring;
    if (report->urgent)
        link->urgent = report->sequence;
    events_of(link)->ended(link->owner, &result);
    if (link->taken.job) {
        link->job = link->taken.job;
        link->attempt = link->taken.attempt;
        link->taken.job = 0;
    }
}

static void tell_record(struct worker_link *link, const struct link_report *report)
{
    if (report->sequence <= link->told)
        return;
    link->told = report->sequence;
    if (report->kind == REPORT_BEGUN) {
        tell_began(link, report);
    } else if (report->kind == REPORT_ENDED) {
        tell_ended(link, report);
    } else if (report->kind == REPORT_LEFT) {
        link->left = link->retiring = true;
        free(link->farewell);
        link->farewell = xstrdup(report->text);
    }
}

static bool tell_journal(struct worker_link *link, int file)
{
    CLEANUP(buffer_free) struct buffer journal = {0};
    CLEANUP(journal_header_free) struct journal_header header = {0};
    struct journal_cursor cursor;
    if (!journal_load(file, LINK_FRAME_LIMIT, &journal) ||
        journal_take_header(&journal, &header, &cursor) != JOURNAL_VALID)
        return false;
    struct link_report report = {0};
    while (!link->closed && journal_take(&journal, &cursor, &report)) {
        tell_record(link, &report);
        link_report_free(&report);
    }
    return true;
}

/* A worker greets only after it has read its old link to the end, so its journal now holds every
 * job that it will ever begin for an earlier daemon. */
static bool take_hello(struct worker_link *link, const struct link_report *hello)
{
    if (hello->version > LINK_VERSION)
        return false;
    link->pid = (int)hello->pid;
    if (!link->adopting)
        return true;
    int file = open(link->journal_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool read = tell_journal(link, file);
    close(file);
    if (read && !link->closed && !link->retiring) {
        link->adopting = false;
        /* It finishes the job that it has, and could give no further one its limits. */
        if (link->is_outside)
            worker_link_retire(link);
        events_of(link)->adopted(link->owner);
    }
    return read;
}

static bool take_report(struct worker_link *link, const struct link_report *report)
{
    if (report->kind == REPORT_HELLO)
        return take_hello(link, report);
    if (report->kind == REPORT_ENDED)
        tell_record(link, report);
    else if (report->kind == REPORT_PLACED)
        events_of(link)->placed(
            link->owner, &(struct worker_place){report->node, report->allocation, report->text,
                                                report->uptime, report->time_left});
    else if (report->job != link->job)
        return true;
    else if (report->kind == REPORT_NOTE)
        events_of(link)->note(link->owner, report->text, report->suspended);
    else if (report->kind == REPORT_OUTPUT)
        events_of(link)->output(link->owner);
    else if (report->kind == REPORT_INPUT_TAKEN)
        events_of(link)->input_taken(link->owner, report->offset, report->closed);
    return true;
}

static bool take_reports(struct worker_link *link)
{
    size_t at = 0;
    enum link_status status = LINK_WHOLE;
    while (status == LINK_WHOLE && !link->closed) {
        CLEANUP(link_report_free) struct link_report report = {0};
        status = link_take(&link_report_table, &link->received, &at, &report);
        if (status == LINK_WHOLE && !take_report(link, &report))
            return false;
    }
    buffer_drop_front(&link->received, at);
    if (link->received.size == 0 && link->received.capacity > KEPT_RECEIVE_BYTES)
        buffer_free(&link->received);
    return status != LINK_BROKEN;
}

static void on_probe(uv_timer_t *timer)
{
    worker_link_probe(timer->data);
}

/* A lock cannot be waited for on the loop. A dying process lets go of it within moments. */
static void probe_later(struct worker_link *link)
{
    uv_timer_start(&link->probe, on_probe, link->probe_pause, 0);
    link->probe_pause = MIN(2 * link->probe_pause + 1, LONGEST_PROBE_PAUSE_MS);
}

static void disconnect(struct worker_link *link)
{
    launch_stream_close(link->pipe);
    link->pipe = NULL;
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *bytes)
{
    struct worker_link *link = stream->data;
    if (size > 0)
        buffer_append(&link->received, bytes->base, (size_t)size);
    if ((size >= 0 && take_reports(link)) || link->closed)
        return;
    disconnect(link);
    buffer_free(&link->received);
    probe_later(link);
}

bool worker_link_launch(struct worker_link *link, int journal, bool sweep, struct failure *failure)
{
    const char *arguments[] = {"tpoold-worker", link->name, sweep ? LINK_SWEEP_FLAG : NULL, NULL};
    int listener = launch_listen(link->socket_path);
    if (listener < 0)
        return fail_errno(failure, "%s", link->socket_path);
    int connection = launch_connect(link->socket_path);
    if (connection < 0) {
        close(listener);
        return fail_errno(failure, "%s", link->socket_path);
    }
    if (link->offers < 0)
        link->offers = launch_offer_pipe();
    link->pid = link->offers < 0 ? -1
                                 : launch_worker(link->workers, arguments, environ, journal,
                                                 listener, link->offers);
    close(listener);
    if (link->pid < 0) {
        close(connection);
        return fail_errno(failure, "%s", link->workers->program);
    }
    link->pipe = launch_stream(link->workers, connection, link, on_read);
    return true;
}

static void tell_gone(struct worker_link *link)
{
    link->adopting = false;
    events_of(link)->gone(link->owner, link->left && !link->swept ? link->farewell : "it died");
}

/* With no journal nothing can be known of its job, except that it must not run again. */
static void tell_vanished(struct worker_link *link)
{
    while (link->job && !link->closed) {
        struct attempt lost = {.state = JOB_LOST, .reason = "its worker's journal is gone"};
        CLEANUP(link_report_free)
        struct link_report report = {
            .job = link->job, .attempt = link->attempt, .sequence = ++link->told, .retiring = true};
        fields_pack(&attempt_table, &lost, &report.outcome);
        tell_ended(link, &report);
    }
    if (!link->closed)
        tell_gone(link);
}

static bool start_sweep(struct worker_link *link, int journal)
{
    struct failure failure;
    link->swept = true;
    if (worker_link_launch(link, journal, true, &failure))
        return true;
    fail_within(&failure, "its worker died, and what is left of it cannot be ended yet");
    events_of(link)->note(link->owner, failure.message, false);
    return false;
}

/* False where it must be tried again. */
static bool follow_journal(struct worker_link *link, int file)
{
    bool dead = flock(file, LOCK_EX | LOCK_NB) == 0;
    if (!dead && !link->adopting)
        return false;
    if (!tell_journal(link, file)) {
        if (dead)
            tell_vanished(link);
        return dead;
    }
    if (link->closed)
        return true;
    if (!dead) {
        int connection = launch_connect(link->socket_path);
        if (connection >= 0)
            link->pipe = launch_stream(link->workers, connection, link, on_read);
        return connection >= 0;
    }
    if (link->unfinished)
        return start_sweep(link, file);
    tell_gone(link);
    return true;
}

void worker_link_probe(struct worker_link *link)
{
    int file = open(link->journal_path, O_RDWR | O_CLOEXEC);
    if (file < 0 && errno == ENOENT) {
        tell_vanished(link);
        return;
    }
    if ((file < 0 || !follow_journal(link, file)) && !link->closed)
        probe_later(link);
    if (file >= 0)
        close(file);
}

struct worker_link *worker_link_new(struct workers *workers, const char *stem,
                                    const struct journal_header *header)
{
    struct worker_link *link = xcalloc(1, sizeof *link);
    link->workers = workers;
    link->offers = -1;
    link->name = journal_worker_name(header);
    link->is_outside = cgroups_is_outside(workers, header);
    link->journal_path = xasprintf(LAYOUT_WORKERS "/%s" JOURNAL_SUFFIX, stem);
    link->socket_path = xasprintf(LAYOUT_WORKERS "/%s" SOCKET_SUFFIX, stem);
    uv_timer_init(workers->setup.loop, &link->probe);
    link->probe.data = link;
    LIST_INSERT_HEAD(&workers->links, link, entry);
    return link;
}

static void free_link(uv_handle_t *probe)
{
    struct worker_link *link = probe->data;
    buffer_free(&link->received);
    free(link->name);
    free(link->journal_path);
    free(link->socket_path);
    free(link->farewell);
    free(link);
}

void worker_link_close(struct worker_link *link)
{
    link->closed = true;
    LIST_REMOVE(link, entry);
    if (link->offers >= 0)
        close(link->offers);
    disconnect(link);
    uv_close((uv_handle_t *)&link->probe, free_link);
}

void worker_link_release(struct worker_link *link)
{
    unlink(link->socket_path);
    unlink(link->journal_path);
    cgroups_prune_soon(link->workers);
    worker_link_close(link);
}

int worker_link_pid(const struct worker_link *link)
{
    return MAX(link->pid, 0);
}
