#include "progress.h"

#include "clock.h"
#include "report.h"
#include "session.h"
#include "sink.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* A batch that is over by then never shows a bar. */
#define FIRST_DRAW (300 * MILLISECOND)
#define REDRAW (100 * MILLISECOND)

enum {
    BAR_WIDTH = 30,
};

static struct {
    int64_t began, next_draw;
    int64_t finished_before; /* jobs that were over at the start say nothing of the rate */
    bool is_drawn;
} bar;

void progress_start(void)
{
    if (!report_may_decorate(STDERR_FILENO))
        return;
    bar.began = clock_steady();
    bar.next_draw = bar.began + FIRST_DRAW;
}

bool progress_is_active(void)
{
    return bar.began != 0;
}

void progress_hide(void)
{
    if (bar.is_drawn)
        fputs("\r\033[K", stderr);
    bar.is_drawn = false;
}

static char *describe(struct progress progress, int64_t elapsed)
{
    double rate = (double)(progress.finished - bar.finished_before) * SECOND / (double)elapsed;
    char failed[40] = "", pace[40] = "", eta[48] = "";
    if (progress.failed)
        snprintf(failed, sizeof failed, "  %" PRId64 " failed", progress.failed);
    if (rate >= 1)
        snprintf(pace, sizeof pace, "  %.*f/s", rate < 10, rate);
    else if (rate > 0)
        snprintf(pace, sizeof pace, "  %.1f/min", rate * 60);
    if (rate > 0 && !progress.may_grow) {
        const int64_t most = DURATION_MAX / SECOND;
        double left = (double)(progress.total - progress.finished) / rate + 1;
        snprintf(eta, sizeof eta, "  ETA %s",
                 duration_format((int64_t)MIN(left, (double)most) * SECOND).text);
    }
    return xasprintf("%" PRId64 "/%" PRId64 "%s%s%s%s", progress.finished, progress.total,
                     progress.may_grow ? "+" : "", failed, pace, eta);
}

static void draw(struct progress progress, int64_t elapsed)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int columns = size.ws_col ? size.ws_col : 80;
    int width = MIN(BAR_WIDTH, columns / 3);
    char cells[BAR_WIDTH + 1] = "";
    memset(cells, '-', (size_t)width);
    memset(cells, '#', (size_t)(width * MIN(progress.finished, progress.total) / progress.total));
    AUTO_FREE char *words = describe(progress, elapsed);
    fprintf(stderr, "\r[%s] %.*s\033[K\r", cells, MAX(columns - width - 4, 0), words);
    bar.is_drawn = true;
}

int64_t progress_show(struct progress progress)
{
    progress.total += progress.unsubmitted;
    if (!bar.began || progress.total < 2)
        return NEVER;
    int64_t now = clock_steady();
    if (now < bar.began + 20 * MILLISECOND)
        bar.finished_before = progress.finished;
    if (now < bar.next_draw)
        return bar.next_draw;
    sink_flush();
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (!sink_is_mid_line() && (foreground < 0 || foreground == getpgrp()))
        draw(progress, now - bar.began);
    bar.next_draw = now + REDRAW;
    return bar.next_draw;
}
