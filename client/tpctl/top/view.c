#include "view.h"

#include "job.h"
#include "quantity.h"
#include "screen.h"
#include "strlist.h"
#include "tail.h"
#include "text.h"

#include <inttypes.h>
#include <sys/param.h>

/* In columns. */
enum {
    NAME_MAX_WIDTH = 20,
    GAUGE_WIDTH = 8,
    FRACTION_WIDTH = 10,
    COUNT_WIDTH = 7,
    STATE_WIDTH = 12,
    TIME_WIDTH = 7,
    WIDE_SCREEN = 72,
};

enum {
    RATE_SECONDS = 10,
};

static attr_t style_of(enum job_state state)
{
    static const enum ink inks[JOB_STATE_COUNT] = {
        [JOB_WAITING] = INK_MAGENTA, [JOB_QUEUED] = INK_YELLOW, [JOB_RUNNING] = INK_CYAN,
        [JOB_SUCCEEDED] = INK_GREEN, [JOB_FAILED] = INK_RED,    [JOB_TIMED_OUT] = INK_RED,
        [JOB_LOST] = INK_RED};
    return inks[state] ? COLOR_PAIR(inks[state]) : A_DIM;
}

static int longest(const json_t *list, const char *member, const char *title)
{
    size_t width = strlen(title);
    for (size_t i = 0; i < json_array_size(list); i++) {
        AUTO_FREE char *text = text_of(json_object_get(json_array_get(list, i), member));
        width = MAX(width, strlen(text));
    }
    return (int)MIN(width, NAME_MAX_WIDTH);
}

static int64_t jobs_in_state(const json_t *pool, enum job_state state)
{
    if (job_state_is_final(state))
        return get_integer(json_object_get(pool, "finished"), job_state_names[state]);
    return get_integer(pool, state == JOB_RUNNING ? "active" : job_state_names[state]);
}

static void draw_totals(const struct top_model *model)
{
    struct pen pen = {0};
    screen_put(&pen, 0, A_BOLD, "tpool");
    for (int place = 0; place < JOB_STATE_COUNT; place++) {
        enum job_state state = place <= JOB_RUNNING ? JOB_RUNNING - place : place;
        int64_t total = 0;
        for (size_t i = 0; i < json_array_size(model->pools); i++)
            total += jobs_in_state(json_array_get(model->pools, i), state);
        if (total || state == JOB_RUNNING)
            screen_put(&pen, 0, style_of(state), "  %" PRId64 " %s", total, job_state_names[state]);
    }
}

/* Returns the rows that it took. */
static int draw_resources(const struct top_model *model, int y)
{
    struct pen pen = {y};
    size_t i;
    const json_t *resource;
    json_array_foreach(model->resources, i, resource) {
        int64_t used = get_integer(resource, "used"), total = get_integer(resource, "total");
        screen_put(&pen, 0, A_NORMAL, "%s ", get_word(resource, "name"));
        screen_gauge(&pen, (int)MIN(total, GAUGE_WIDTH), used, used, total);
        screen_put(&pen, 0, A_NORMAL, " %" PRId64 "/%" PRId64 "   ", used, total);
    }
    return i > 0;
}

static double recent_rate(const struct top_history *history)
{
    int64_t done = 0;
    for (int i = HISTORY_SECONDS - RATE_SECONDS; i < HISTORY_SECONDS; i++)
        done += history->completed[i];
    /* The first sample covers no time. */
    return (double)done / (double)MIN(MAX(history->count, 2) - 1, RATE_SECONDS);
}

static void draw_pool(const struct top_model *model, const json_t *pool, int y, int name_width,
                      int graph_width)
{
    struct top_history history = top_model_history(model, pool);
    struct pen pen = {y};
    int64_t active = get_integer(pool, "active"), most = get_integer(pool, "max");
    bool is_running = strcmp(get_word(pool, "state"), "running") == 0;
    screen_put(&pen, name_width, A_BOLD, "%s", get_word(pool, "name"));
    pen.x += 2;
    screen_gauge(&pen, GAUGE_WIDTH, active,
                 get_integer(pool, "workers") - get_integer(pool, "pending"), most);
    pen.x++;
    if (!is_running || get_flag(pool, "paused"))
        screen_put(&pen, FRACTION_WIDTH, COLOR_PAIR(INK_YELLOW), "%s",
                   is_running ? "paused" : get_word(pool, "state"));
    else
        screen_put(&pen, FRACTION_WIDTH, A_NORMAL, "%" PRId64 "/%" PRId64, active, most);
    screen_put(&pen, -COUNT_WIDTH - 1, A_NORMAL, "%" PRId64 " ", get_integer(pool, "queued"));
    screen_graph(&pen, style_of(JOB_QUEUED), history.queued + HISTORY_SECONDS - graph_width,
                 graph_width);
    screen_put(&pen, -COUNT_WIDTH - 2, A_NORMAL, "%.1f ", recent_rate(&history));
    screen_graph(&pen, style_of(JOB_SUCCEEDED), history.completed + HISTORY_SECONDS - graph_width,
                 graph_width);
}

static bool is_busy(const json_t *pool)
{
    return get_integer(pool, "active") || get_integer(pool, "queued");
}

/* Where not all fit, the busy come first. Returns the rows that it took. */
static int draw_pools(const struct top_model *model, int y, int room)
{
    int name_width = longest(model->pools, "name", "POOL");
    int lead = name_width + 3 + GAUGE_WIDTH + FRACTION_WIDTH;
    int graph_width = MIN(MAX((COLS - lead - 2 * COUNT_WIDTH - 3) / 2, 0), HISTORY_SECONDS);
    struct pen pen = {y};
    screen_put(&pen, lead, A_DIM, "%-*s  WORKERS", name_width, "POOL");
    screen_put(&pen, 0, A_DIM, "%*s %*s %*s", COUNT_WIDTH, "QUEUED", graph_width, "", COUNT_WIDTH,
               "DONE/s");
    int count = (int)json_array_size(model->pools), drawn = 0;
    int shown = count <= room ? count : room - 1;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < (size_t)count && drawn < shown; i++) {
            const json_t *pool = json_array_get(model->pools, i);
            if ((shown == count || is_busy(pool)) == (pass == 0))
                draw_pool(model, pool, y + ++drawn, name_width, graph_width);
        }
    }
    if (shown < count)
        screen_put(&(struct pen){y + ++drawn}, 0, A_DIM, "and %d more", count - shown);
    return drawn + 1;
}

static void draw_launched_worker(const json_t *worker, int y)
{
    struct pen pen = {y};
    AUTO_FREE char *place = text_place(worker);
    AUTO_FREE char *state = text_worker_state(worker);
    screen_put(&pen, 0, A_NORMAL, "  %s%s%s%s: ", get_word(worker, "name"), *place ? " (" : "",
               place, *place ? ")" : "");
    screen_put(&pen, COLS, get_flag(worker, "pending") ? COLOR_PAIR(INK_YELLOW) : A_NORMAL, "%s",
               state);
}

/* A line on a pool with a launcher, and its newest workers. Returns the rows that it took. */
static int draw_launches(const json_t *pool, int y, int room)
{
    const json_t *workers = json_object_get(pool, "worker_list");
    AUTO_FREE char *error = text_of(json_object_get(pool, "launch_error"));
    int64_t pending = get_integer(pool, "pending");
    int count = (int)json_array_size(workers), shown = MIN(count, room - 1);
    if (!json_object_get(pool, "launcher") || (!count && !*error) || room < 1)
        return 0;
    struct pen pen = {y};
    screen_put(&pen, 0, A_DIM, "%s: %" PRId64 " ready, %" PRId64 " pending  ",
               get_word(pool, "name"), get_integer(pool, "workers") - pending, pending);
    screen_put(&pen, COLS, COLOR_PAIR(INK_RED), "%s", error);
    for (int row = 0; row < shown; row++)
        draw_launched_worker(json_array_get(workers, (size_t)count - (size_t)(shown - row)),
                             y + 1 + row);
    return shown + 1;
}

static void draw_job(const json_t *job, int y, int id_width, int place_width, attr_t base)
{
    struct pen pen = {y};
    bool is_placed = job_state(job) >= JOB_RUNNING && *get_word(job, "worker");
    int64_t time = job_run_time(job);
    AUTO_FREE char *label = job_label(job);
    AUTO_FREE char *reason = job_reason(job);
    AUTO_FREE char *name = text_of(json_object_get(job, "name"));
    AUTO_FREE char *command = text_command(json_object_get(job, "argv"));
    screen_put(&pen, 0, base, "%s%*" PRId64 "  ", base ? ">" : " ", id_width,
               get_integer(job, "id"));
    screen_put(&pen, STATE_WIDTH, base ? base : style_of(job_state(job)), "%s", label);
    if (place_width)
        screen_put(&pen, place_width + 1, base, " %s",
                   get_word(job, is_placed ? "worker" : "pool"));
    screen_put(&pen, 0, base, "%*s  ", TIME_WIDTH, time < 0 ? "" : duration_format(time).text);
    screen_put(&pen, 0, base | A_BOLD, "%s%s", name, *name ? " " : "");
    if (*reason)
        screen_put(&pen, 0, base | A_DIM, "(%s) ", reason);
    screen_put(&pen, COLS, base, "%s", command);
}

static void draw_jobs(struct top_view *view, const struct top_model *model, int y, int rows)
{
    int count = (int)json_array_size(model->jobs), chosen = (int)top_model_chosen_row(model);
    int id_width = longest(model->jobs, "id", "ID");
    int place_width = COLS < WIDE_SCREEN ? 0
                                         : MAX(longest(model->jobs, "worker", "WHERE"),
                                               longest(model->jobs, "pool", ""));
    struct pen pen = {y};
    screen_put(&pen, 0, A_DIM, " %*s  %-*s%-*s%*s  JOB", id_width, "ID", STATE_WIDTH, "STATE",
               place_width ? place_width + 1 : 0, place_width ? " WHERE" : "", TIME_WIDTH, "TIME");
    view->page = rows;
    if (!model->is_pinned)
        view->first_row = chosen - rows / 3;
    view->first_row = MAX(MIN(MIN(view->first_row, chosen), count - rows), 0);
    view->first_row = MAX(view->first_row, chosen - rows + 1);
    if (count > rows)
        screen_put(&pen, -COLS, A_DIM, "%d/%d", chosen + 1, count);
    for (int row = view->first_row; row < MIN(count, view->first_row + rows); row++)
        draw_job(json_array_get(model->jobs, (size_t)row), ++y, id_width, place_width,
                 row == chosen ? A_REVERSE : A_NORMAL);
    if (!count && model->pools)
        screen_put(&(struct pen){y + 2, 2}, 0, A_NORMAL, "No jobs yet. Try: tpctl submit sleep 10");
}

static int count_lines(const struct buffer *output, int most)
{
    CLEANUP(buffer_free) struct buffer lines = tail_lines(output, (size_t)most);
    return (int)strlist_count(&lines);
}

static void draw_output_title(const json_t *job, int y)
{
    struct pen pen = {y};
    AUTO_FREE char *label = job_label(job);
    AUTO_FREE char *units = text_of(json_object_get(job, "units"));
    AUTO_FREE char *reason = job_reason(job);
    screen_rule(&pen);
    pen.x = 2;
    screen_put(&pen, 0, A_BOLD, " job %" PRId64 " ", get_integer(job, "id"));
    screen_put(&pen, 0, style_of(job_state(job)), "%s ", label);
    if (get_integer(job, "attempts") > 1)
        screen_put(&pen, 0, A_NORMAL, "attempt %" PRId64 " ", get_integer(job, "attempts"));
    if (*units)
        screen_put(&pen, 0, A_NORMAL, "%s ", units);
    if (get_integer(job, "peak_memory"))
        screen_put(&pen, 0, A_NORMAL, "peak %s ",
                   size_format(get_integer(job, "peak_memory")).text);
    if (*reason)
        screen_put(&pen, 0, A_NORMAL, "(%s) ", reason);
}

/* The streams are stored apart, so stderr goes below stdout; each may have half of the rows. */
static void draw_output(const struct top_model *model, int y, int rows)
{
    draw_output_title(model->chosen, y);
    int for_errors =
        MIN(count_lines(&model->tails[TPOOL_STDERR], rows),
            MAX(rows - count_lines(&model->tails[TPOOL_STDOUT], rows), (rows + 1) / 2));
    const int shares[STREAMS] = {rows - for_errors, for_errors};
    for (int stream = 0; stream < STREAMS; stream++) {
        CLEANUP(buffer_free)
        struct buffer lines = tail_lines(&model->tails[stream], (size_t)shares[stream]);
        STRLIST_FOREACH(line, &lines)
            screen_put(&(struct pen){++y}, 0,
                       stream == TPOOL_STDERR ? COLOR_PAIR(INK_YELLOW) : A_NORMAL, "%s", line);
    }
}

static void draw_foot(const struct top_view *view, const struct top_model *model)
{
    const char *const keys[][2] = {{"up/down", "choose"},
                                   {"enter", view->is_zoomed ? "back" : "output"},
                                   {"c", "cancel"},
                                   {"r", "retry"},
                                   {"q", "quit"}};
    struct pen pen = {LINES - 1};
    if (view->question) {
        screen_put(&pen, COLS, A_REVERSE | A_BOLD, " %s job %" PRId64 "? (y/n)", view->question,
                   view->question_job);
    } else if (model->trouble) {
        screen_put(&pen, COLS, A_REVERSE | COLOR_PAIR(INK_RED), " %s", model->trouble);
    } else if (model->outcome) {
        screen_put(&pen, COLS, A_REVERSE, " %s", model->outcome);
    } else {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            screen_put(&pen, 0, A_BOLD, "%s", keys[i][0]);
            screen_put(&pen, 0, A_DIM, " %s   ", keys[i][1]);
        }
    }
}

void top_view_draw(struct top_view *view, const struct top_model *model)
{
    erase();
    draw_totals(model);
    int y = 1;
    if (!view->is_zoomed || !model->chosen) {
        y += draw_resources(model, y);
        y += draw_pools(model, y, MAX(LINES / 5, 2));
        int end = y + LINES / 4;
        for (size_t i = 0; i < json_array_size(model->pools); i++)
            y += draw_launches(json_array_get(model->pools, i), y, end - y);
        y += LINES >= 20;
        int room = LINES - y - 3;
        int rows = MAX(MIN((int)json_array_size(model->jobs), room * 3 / 5), 1);
        draw_jobs(view, model, y, rows);
        y += rows + 1;
    }
    if (model->chosen && y < LINES - 1)
        draw_output(model, y, LINES - y - 2);
    move(LINES - 1, 0);
    clrtoeol();
    draw_foot(view, model);
    refresh();
}
