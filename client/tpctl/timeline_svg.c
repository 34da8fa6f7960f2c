#include "timeline_svg.h"

#include "quantity.h"
#include "text.h"
#include "xalloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* In pixels. */
enum {
    MARGIN = 16,
    HEAD = 76,
    PLOT_WIDTH = 1000,
    PLOT_HEIGHT_MAX = 1200,
    ROW_MAX = 24,
    ROW_MIN = 6,
    ROW_FOR_TEXT = 14,
    CHARACTER = 7,
    CELL = 4, /* a run that is narrower shares a cell with its neighbours */
    CELLS = PLOT_WIDTH / CELL,
    TICKS_MAX = 10,
    NAME_CHARACTERS_MAX = 32,
};

enum shade {
    NOTHING,
    SUCCEEDED,
    RUNNING,
    STOPPED,
    TIMED_OUT,
    FAILED, /* of two in one cell, the later here is shown */
    SHADES,
};

static const struct {
    const char *name, *color;
} shades[SHADES] = {
    [SUCCEEDED] = {"succeeded", "#8fd3b0"}, [RUNNING] = {"running", "#8ec1f2"},
    [STOPPED] = {"cancelled", "#c4c8ce"},   [TIMED_OUT] = {"timed-out", "#f5c862"},
    [FAILED] = {"failed", "#ee7b72"},
};

struct plot {
    int64_t start, span;
    size_t workers, workers_per_row, totals[SHADES];
    int left, rows, row_height;
};

struct cell {
    enum shade shade;
    size_t runs; /* that start in it */
};

static enum shade shade_of(const struct timeline_run *run)
{
    static const enum shade by_state[JOB_STATE_COUNT] = {[JOB_SUCCEEDED] = SUCCEEDED,
                                                         [JOB_RUNNING] = RUNNING,
                                                         [JOB_CANCELLED] = STOPPED,
                                                         [JOB_TIMED_OUT] = TIMED_OUT};
    return by_state[run->state] ? by_state[run->state] : FAILED;
}

/* Prints text that is printable already, cut to about `columns`. */
static void print_escaped(const char *text, int columns)
{
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        /* Characters of three bytes or more are mostly wide. */
        columns -= byte >= 0xe0 ? 2 : (byte & 0xc0) != 0x80;
        if (columns < 0)
            return;
        if (strchr("<>&\"", byte)) {
            printf("&#%d;", byte);
        } else if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3)) {
            putchar('?'); /* XML forbids U+FFFE and U+FFFF. */
            text += 2;
        } else {
            putchar(byte);
        }
    }
}

static int by_worker(const void *left, const void *right)
{
    const struct timeline_run *a = left, *b = right;
    int order = strverscmp(a->worker, b->worker);
    return order ? order : (a->start > b->start) - (a->start < b->start);
}

static bool starts_worker(const struct timeline_run *runs, size_t at)
{
    return at == 0 || strcmp(runs[at].worker, runs[at - 1].worker) != 0;
}

static struct plot measure(const struct timeline_run *runs, size_t count)
{
    struct plot plot = {.start = runs->start};
    int64_t end = runs->end;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        plot.start = MIN(plot.start, runs[i].start);
        end = MAX(end, runs[i].end);
        plot.workers += starts_worker(runs, i);
        plot.totals[shade_of(&runs[i])]++;
        longest = MAX(longest, strlen(runs[i].worker));
    }
    plot.span = MAX(end - plot.start, MILLISECOND);
    plot.left = 2 * MARGIN + CHARACTER * (int)MIN(longest, NAME_CHARACTERS_MAX);
    plot.workers_per_row = MAX(howmany(plot.workers, PLOT_HEIGHT_MAX / ROW_MIN), 1);
    plot.rows = (int)MAX(howmany(plot.workers, plot.workers_per_row), 1);
    plot.row_height = MIN(PLOT_HEIGHT_MAX / plot.rows, ROW_MAX);
    return plot;
}

static double offset_of(const struct plot *plot, int64_t time)
{
    return (double)(time - plot->start) * PLOT_WIDTH / (double)plot->span;
}

static void print_head(const struct plot *plot, size_t count)
{
    int width = plot->left + PLOT_WIDTH + 2 * MARGIN;
    int height = HEAD + plot->rows * plot->row_height + MARGIN;
    AUTO_FREE char *began = text_time((double)plot->start / SECOND);
    printf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
           "viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"11\" fill=\"#1f2328\">\n"
           "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
           width, height, width, height);
    printf("<text x=\"%d\" y=\"24\" font-size=\"14\" font-weight=\"bold\">"
           "%zu run%s on %zu worker%s in %s, from %s</text>\n",
           MARGIN, count, text_plural((int64_t)count), plot->workers,
           text_plural((int64_t)plot->workers), duration_format(plot->span).text, began);
    for (int shade = SUCCEEDED, x = MARGIN; shade < SHADES; shade++) {
        if (!plot->totals[shade])
            continue;
        AUTO_FREE char *entry = xasprintf("%zu %s", plot->totals[shade], shades[shade].name);
        printf("<rect x=\"%d\" y=\"35\" width=\"10\" height=\"10\" fill=\"%s\"/>"
               "<text x=\"%d\" y=\"44\">%s</text>\n",
               x, shades[shade].color, x + 14, entry);
        x += 2 * MARGIN + CHARACTER * (int)strlen(entry);
    }
}

static int64_t tick_step(int64_t span)
{
    static const int64_t units[] = {MILLISECOND, 100 * MILLISECOND, SECOND, MINUTE, HOUR, DAY};
    static const int64_t multiples[] = {1, 2, 5, 10, 30};
    int64_t best = (span / TICKS_MAX / DAY + 1) * DAY;
    for (size_t unit = 0; unit < COUNT_OF(units); unit++)
        for (size_t i = 0; i < COUNT_OF(multiples); i++)
            if (units[unit] * multiples[i] * TICKS_MAX >= span)
                best = MIN(best, units[unit] * multiples[i]);
    return best;
}

static void print_axis(const struct plot *plot)
{
    for (int64_t tick = 0, step = tick_step(plot->span); tick <= plot->span; tick += step) {
        double x = plot->left + offset_of(plot, plot->start + tick);
        printf("<path d=\"M%.1f %dv%d\" stroke=\"#dde1e6\"/>"
               "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\" fill=\"#656d76\">%s</text>\n",
               x, HEAD - 4, plot->rows * plot->row_height + 4, x, HEAD - 8,
               tick ? duration_format(tick).text : "0");
    }
}

static void open_bar(const struct plot *plot, double offset, double width, int y, enum shade shade)
{
    printf("<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"><title>",
           plot->left + offset, y + 1, width, plot->row_height - 2, shades[shade].color);
}

static void print_run(const struct plot *plot, const struct timeline_run *run, int y)
{
    double offset = offset_of(plot, run->start), width = offset_of(plot, run->end) - offset;
    open_bar(plot, offset, width - 1, y, shade_of(run));
    print_escaped(run->label, INT32_MAX);
    printf("\n%s, %s</title></rect>\n", job_state_names[run->state],
           duration_format(run->end - run->start).text);
    int room = (int)(width - CELL) / CHARACTER;
    /* Half of an id would read as another job's. */
    if (plot->row_height >= ROW_FOR_TEXT && room >= (int)strcspn(run->label, " ")) {
        printf("<text x=\"%.1f\" y=\"%d\" pointer-events=\"none\">", plot->left + offset + 3,
               y + plot->row_height / 2 + 4);
        print_escaped(run->label, room);
        puts("</text>");
    }
}

static void add_to_cells(const struct plot *plot, const struct timeline_run *run,
                         struct cell *cells)
{
    int first = MIN((int)offset_of(plot, run->start) / CELL, CELLS - 1);
    int last = MIN((int)offset_of(plot, run->end) / CELL, CELLS - 1);
    cells[first].runs++;
    for (int at = first; at <= last; at++)
        cells[at].shade = MAX(cells[at].shade, shade_of(run));
}

static void print_cells(const struct plot *plot, const struct cell *cells, int y)
{
    for (int first = 0, end = 0; first < CELLS; first = end) {
        enum shade shade = cells[first].shade;
        size_t runs = 0;
        for (; end < CELLS && cells[end].shade == shade; end++)
            runs += cells[end].runs;
        if (shade == NOTHING)
            continue;
        open_bar(plot, first * CELL, (end - first) * CELL, y, shade);
        printf("%zu started; at worst %s</title></rect>\n", runs, shades[shade].name);
    }
}

static void print_row(const struct plot *plot, const struct timeline_run *runs, size_t count,
                      int row)
{
    int y = HEAD + row * plot->row_height;
    if (row % howmany(ROW_FOR_TEXT, plot->row_height) == 0) {
        printf("<text x=\"%d\" y=\"%d\">", MARGIN, y + plot->row_height / 2 + 4);
        print_escaped(runs->worker, NAME_CHARACTERS_MAX);
        puts("</text>");
    }
    struct cell cells[CELLS] = {0};
    for (size_t i = 0; i < count; i++) {
        double width = offset_of(plot, runs[i].end) - offset_of(plot, runs[i].start);
        if (width >= CELL && plot->workers_per_row == 1)
            print_run(plot, &runs[i], y);
        else
            add_to_cells(plot, &runs[i], cells);
    }
    print_cells(plot, cells, y);
}

void timeline_svg_print(struct timeline_run *runs, size_t count)
{
    qsort(runs, count, sizeof *runs, by_worker);
    struct plot plot = measure(runs, count);
    print_head(&plot, count);
    print_axis(&plot);
    size_t first = 0, workers = 0;
    int row = 0;
    for (size_t end = 1; end <= count; end++) {
        if (end == count || (starts_worker(runs, end) && ++workers % plot.workers_per_row == 0)) {
            print_row(&plot, runs + first, end - first, row++);
            first = end;
        }
    }
    puts("</svg>");
}
