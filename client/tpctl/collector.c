#include "collector.h"

#include "clock.h"
#include "job.h"
#include "output.h"
#include "report.h"
#include "selection.h"
#include "sink.h"
#include "text.h"

#include <inttypes.h>
#include <sys/param.h>

/* Among many short jobs, results are let gather: each answer costs the daemon time. */
#define GATHERING (10 * MILLISECOND)
/* How long past a time limit the daemon may take to say that it has run out. */
#define ANSWER_TIME SECOND

enum {
    TAKE_LIMIT = 256,
    HELD_BYTES_MAX = 16 << 20,
    RANGES_SHOWN = 40,
};

void collector_expect(struct collector *collector, int64_t id)
{
    struct id_set *order = &collector->order;
    collector->is_shuffled |= order->count && id < order->ranges[order->count - 1].last;
    if (order->count && order->ranges[order->count - 1].last == id - 1)
        order->ranges[order->count - 1].last = id;
    else
        id_set_append(order, (struct id_range){id, id});
    collector->progress.total++;
}

static void print(const struct collector *collector, const json_t *job)
{
    if (collector->is_closed)
        return;
    if (collector->json)
        report_json(job);
    else if (!collector->quiet)
        output_print_job(job);
}

static json_t *fetch(const struct collector *collector, int64_t id)
{
    struct tpool_future *future = session_start(
        "job.await", json_pack("{sIsb}", "id", (json_int_t)id, "output", !collector->quiet));
    const struct tpool_error *error = tpool_future_error(future);
    if (!error || error->code != TPOOL_ERROR_UNKNOWN_JOB)
        return session_finish(future);
    tpool_future_free(future);
    return json_pack("{sIsssssb}", "id", (json_int_t)id, "state", "lost", "reason",
                     "it was cleaned before its result was read", "cleaned", true);
}

/* About what it costs to hold; 0 when it has nothing to print. */
static size_t weight(const struct collector *collector, const json_t *job)
{
    int64_t output = get_integer(job, "stdout_size") + get_integer(job, "stderr_size");
    if (!output && !collector->json)
        return 0;
    return 160 * json_object_size(job) + (size_t)MIN(output, 96 << 10);
}

/* JSON's true stands for a result with nothing to print, and null for one to fetch again. */
static void hold(struct collector *collector, int64_t id, json_t *job)
{
    size_t bytes = weight(collector, job);
    if (bytes == 0)
        job = json_true();
    else if (collector->held_bytes + bytes > HELD_BYTES_MAX)
        job = json_null();
    else
        collector->held_bytes += bytes;
    if (!collector->held)
        collector->held = json_object();
    if (json_object_setn_nocheck(collector->held, (const char *)&id, sizeof id, job) != 0)
        out_of_memory();
}

/* 0 when every job so far is printed. */
static int64_t due_id(struct collector *collector)
{
    const struct id_set *order = &collector->order;
    for (; collector->due_range < order->count; collector->due_range++, collector->due_offset = 0) {
        const struct id_range *range = &order->ranges[collector->due_range];
        if (range->first + collector->due_offset <= range->last)
            return range->first + collector->due_offset;
        /* The last range may yet grow. */
        if (collector->due_range + 1 == order->count)
            break;
    }
    return 0;
}

static void print_held(struct collector *collector)
{
    for (int64_t id; json_object_size(collector->held) && (id = due_id(collector));) {
        const json_t *job = json_object_getn(collector->held, (const char *)&id, sizeof id);
        if (!job)
            return;
        if (json_is_object(job)) {
            collector->held_bytes -= weight(collector, job);
            print(collector, job);
        } else if (json_is_null(job) && !sink_error() && !session_interrupted()) {
            json_auto_t *again = fetch(collector, id);
            if (get_flag(again, "cleaned"))
                die("job %" PRId64 " was cleaned before its output was printed", id);
            print(collector, again);
        }
        json_object_deln(collector->held, (const char *)&id, sizeof id);
        collector->due_offset++;
    }
}

/* The index of the job's range in the order, or `end` where it is not before that. Where ids rise,
 * they alone tell the order, and all count as one range. */
static size_t range_of(const struct collector *collector, int64_t id, size_t end)
{
    const struct id_range *ranges = collector->order.ranges;
    size_t range = 0;
    while (collector->is_shuffled && range < end &&
           (id < ranges[range].first || id > ranges[range].last))
        range++;
    return range;
}

static void count_failure(struct collector *collector, int64_t id, json_t *job)
{
    size_t best =
        collector->first_failure ? collector->first_failure_range : collector->order.count;
    size_t range = range_of(collector, id, MIN(best + 1, collector->order.count));
    if (range < best || (range == best && id < get_integer(collector->first_failure, "id"))) {
        json_decref(collector->first_failure);
        collector->first_failure = json_incref(job);
        collector->first_failure_range = range;
    }
    if (!collector->failures)
        collector->failures = json_array();
    if (collector->progress.failed++ < FAILURES_NAMED)
        json_array_append(collector->failures, job);
    id_set_add(&collector->failed, id);
}

static void take_result(struct collector *collector, json_t *job)
{
    int64_t id = get_integer(job, "id");
    collector->progress.finished++;
    if (job_state(job) != JOB_SUCCEEDED)
        count_failure(collector, id, job);
    else if (!collector->winner)
        collector->winner = id;
    if (collector->any) {
        if (id == collector->winner)
            print(collector, job);
    } else if (collector->as_completed || (collector->quiet && !collector->json)) {
        print(collector, job);
    } else if (id == due_id(collector)) {
        print(collector, job);
        collector->due_offset++;
        print_held(collector);
    } else {
        hold(collector, id, job);
    }
}

static void finish_take(struct collector *collector)
{
    json_auto_t *result = session_finish(collector->take);
    collector->take = NULL;
    int64_t before = collector->progress.finished;
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(result, "jobs"), i, item)
        take_result(collector, item);
    json_array_foreach(json_object_get(result, "missing"), i, item) {
        json_auto_t *job = fetch(collector, json_integer_value(item));
        take_result(collector, job);
    }
    int64_t count = collector->progress.finished - before;
    if (count == 0 && !collector->give_up)
        die("the daemon no longer watches %" PRId64 " of the jobs",
            collector_unfinished(collector));
    collector->has_given_up = count == 0;
    bool gathers =
        !collector->is_urgent && count < TAKE_LIMIT && collector_unfinished(collector) > TAKE_LIMIT;
    collector->take_at = gathers ? collector->take_at + GATHERING : 0;
}

static void start_take(struct collector *collector, int64_t now)
{
    json_t *params = json_pack("{sisbsb}", "limit", TAKE_LIMIT, "output", !collector->quiet,
                               "brief", !collector->json);
    if (collector->give_up)
        tpool_set_number(params, "timeout", (double)MAX(collector->give_up - now, 0) / SECOND);
    collector->take = session_start("job.take", params);
    collector->take_at = now;
}

int64_t collector_advance(struct collector *collector)
{
    if (collector->take && tpool_future_done(collector->take))
        finish_take(collector);
    print_held(collector);
    int64_t now = clock_steady(), wake = progress_show(collector->progress);
    if (collector_unfinished(collector) <= 0 || collector->has_given_up)
        return wake;
    if (!collector->take && now < collector->take_at)
        return MIN(wake, collector->take_at);
    if (!collector->take)
        start_take(collector, now);
    if (tpool_future_done(collector->take))
        return now;
    if (!collector->give_up)
        return wake;
    int64_t answer_due = MAX(collector->give_up, collector->take_at) + ANSWER_TIME;
    collector->has_given_up = now >= answer_due;
    return MIN(wake, answer_due);
}

void collector_summarize(struct collector *collector)
{
    AUTO_FREE json_t **jobs = jobs_by_id(collector->failures);
    /* Jobs are cancelled in droves, and would bury the failure that caused it. */
    for (json_t **job = jobs; *job; job++)
        if (job_state(*job) != JOB_CANCELLED)
            job_note(*job, true);
    id_set_normalize(&collector->failed);
    bool is_long =
        collector->failed.count > RANGES_SHOWN && collector->order.count < collector->failed.count;
    AUTO_FREE char *ids = ids_to_text(is_long ? &collector->order : &collector->failed, SIZE_MAX);
    note("%" PRId64 " of %" PRId64 " job%s did not succeed; to run %s again: tpctl retry %s%s",
         collector->progress.failed, collector->progress.total,
         text_plural(collector->progress.total), collector->progress.failed == 1 ? "it" : "them",
         is_long ? "--state failed,timed-out,cancelled,discarded,skipped,lost " : "", ids);
}

void collector_free(struct collector *collector)
{
    sink_flush();
    progress_hide();
    tpool_future_free(collector->take);
    id_set_free(&collector->order);
    id_set_free(&collector->failed);
    json_decref(collector->first_failure);
    json_decref(collector->failures);
    json_decref(collector->held);
}
