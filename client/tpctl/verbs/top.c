#include "verb.h"

struct top_options {
    uint64_t given;
    char *pool;
};

static const struct field rows[] = {
    {FIELD(top_options, pool, FIELD_NAME), "only this pool", "POOL", .short_flag = 'p'},
};
static const struct field_table table = FIELD_TABLE(top_options, rows);

#ifdef TPCTL_FULL
#include "job.h"
#include "report.h"
#include "top/screen.h"
#include "top/view.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KEY_ESCAPE = 27,
    KEY_REDRAW = 'L' - '@',
    ALL_THE_WAY = 1 << 20,
};

static const int final_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static long rows_for_key(int key, const struct top_view *view)
{
    const struct {
        int key, letter, rows;
    } moves[] = {{KEY_UP, 'k', -1},
                 {KEY_DOWN, 'j', 1},
                 {KEY_PPAGE, 'b', -view->page},
                 {KEY_NPAGE, ' ', view->page},
                 {KEY_HOME, 'g', -ALL_THE_WAY},
                 {KEY_END, 'G', ALL_THE_WAY}};
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (key == moves[i].key || key == moves[i].letter)
            return moves[i].rows;
    return 0;
}

/* The list moves under the user's hand, so the question names the job, and the answer binds it. */
static void pose(struct top_view *view, struct top_model *model, bool is_retry)
{
    if (job_state_is_final(job_state(model->chosen)) != is_retry) {
        model->outcome = xstrdup(is_retry ? "it has not ended yet" : "it has ended already");
        return;
    }
    view->question = is_retry ? "Retry" : "Cancel";
    view->question_job = get_integer(model->chosen, "id");
    model->is_pinned = true;
}

/* False to leave. */
static bool press(int key, struct top_view *view, struct top_model *model)
{
    free(model->outcome);
    model->outcome = NULL;
    if (view->question) {
        if (key == 'y' || key == 'Y')
            top_model_act(model, *view->question == 'R' ? "job.retry" : "job.cancel",
                          view->question_job);
        view->question = NULL;
    } else if (rows_for_key(key, view)) {
        top_model_move(model, rows_for_key(key, view));
    } else if ((key == 'c' || key == 'r') && model->chosen) {
        pose(view, model, key == 'r');
    } else if ((key == '\n' || key == KEY_ENTER) && model->chosen) {
        view->is_zoomed = !view->is_zoomed;
        model->is_pinned = true;
    } else if (key == KEY_ESCAPE) {
        model->is_pinned = model->is_pinned && view->is_zoomed;
        view->is_zoomed = false;
    } else if (key == KEY_REDRAW) {
        clearok(curscr, true);
    }
    return key != 'q';
}

static bool take_keys(struct top_view *view, struct top_model *model, bool is_readable)
{
    int key = getch();
    /* Input that is readable but gives no key is a terminal that has gone. */
    if (key == ERR && is_readable && !isatty(STDIN_FILENO))
        return false;
    for (; key != ERR; key = getch())
        if (key != KEY_RESIZE && !press(key, view, model))
            return false;
    return true;
}

static int final_signal(void)
{
    for (size_t i = 0; i < COUNT_OF(final_signals); i++)
        if (session_caught(final_signals[i]))
            return final_signals[i];
    return 0;
}

static int run(struct invocation *call)
{
    const struct top_options *options = call->options;
    struct top_model model = {options->pool};
    struct top_view view = {0};
    json_decref(session_call("job.overview", json_pack("{ss*}", "pool", options->pool)));
    /* Watching must not undo a shutdown. */
    session_open(TPOOL_RESTART_ONLY);
    for (size_t i = 0; i < COUNT_OF(final_signals); i++)
        session_catch(final_signals[i]);
    screen_open();
    for (bool is_readable = false; !final_signal() && take_keys(&view, &model, is_readable);) {
        int64_t until = top_model_advance(&model);
        top_view_draw(&view, &model);
        is_readable = session_sleep(STDIN_FILENO, until);
    }
    screen_close();
    top_model_free(&model);
    if (final_signal())
        die_of_signal(final_signal());
    return 0;
}
#endif

const struct verb verb_top = {
    .name = "top",
    .summary = "Watch pools, jobs and a job's output live",
    .details =
        "The arrows, or j and k, choose a job, and Enter gives its output the whole screen.\n"
        "Escape goes back, then follows the running jobs again. c cancels the job and r\n"
        "retries it, each after a y. q leaves.",
    .options = &table,
    .run = FULL_ONLY(run),
};
