#include "screen.h"

#include "report.h"
#include "text.h"

#include <langinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

enum {
    ESCAPE_DELAY_MS = 50,
    LEVELS = 7, /* short of a full block, so that the graphs of two pools do not touch */
};

static SCREEN *terminal;
static bool is_unicode;

void screen_open(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        die("top needs a terminal; 'tpctl list' and 'tpctl events' do not");
    setlocale(LC_CTYPE, "");
    is_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        die("top cannot draw on this terminal; check $TERM");
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    if (report_may_decorate(STDOUT_FILENO) && start_color() == OK && use_default_colors() == OK)
        for (int ink = INK_RED; ink <= INK_CYAN; ink++)
            init_pair((short)ink, (short)ink, -1);
}

void screen_close(void)
{
    endwin();
    delscreen(terminal);
}

/* The next character; '?' stands for one that the locale lacks. */
static wchar_t take_character(const char **text)
{
    wchar_t character;
    size_t length = mbrtowc(&character, *text, strnlen(*text, MB_CUR_MAX), &(mbstate_t){0});
    bool is_valid = length <= MB_CUR_MAX;
    *text += is_valid ? length : 1;
    return is_valid && wcwidth(character) >= 0 ? character : L'?';
}

static int width_of(const char *text)
{
    int width = 0;
    while (*text && width <= COLS)
        width += wcwidth(take_character(&text));
    return width;
}

static void draw(struct pen pen, int end, const char *text)
{
    bool is_cut = pen.x + width_of(text) > end;
    move(pen.y, pen.x);
    while (*text) {
        wchar_t character = take_character(&text);
        pen.x += wcwidth(character);
        if (pen.x > end - is_cut)
            break;
        addnwstr(&character, 1);
    }
    if (is_cut)
        addstr(is_unicode ? "…" : ">");
}

void screen_put(struct pen *pen, int width, attr_t style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *raw = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *text = text_printable(raw, strlen(raw));
    int needed = width_of(text), start = pen->x;
    pen->x = MIN(start + (width ? abs(width) : needed), COLS);
    if (pen->x <= start || pen->y < 0 || pen->y >= LINES)
        return;
    attrset(style);
    mvhline(pen->y, start, ' ' | style, pen->x - start);
    draw((struct pen){pen->y, width < 0 ? MAX(pen->x - needed, start) : start}, pen->x, text);
    attrset(A_NORMAL);
}

void screen_rule(struct pen *pen)
{
    while (pen->x < COLS)
        screen_put(pen, 1, A_DIM, is_unicode ? "─" : "-");
}

void screen_gauge(struct pen *pen, int width, int64_t full, int64_t half, int64_t most)
{
    int cells = (int)MIN(most, width);
    for (int cell = 0; cell < cells; cell++) {
        if (cell * most < full * cells)
            screen_put(pen, 1, COLOR_PAIR(INK_GREEN), is_unicode ? "■" : "#");
        else if (cell * most < half * cells)
            screen_put(pen, 1, A_NORMAL, is_unicode ? "□" : "o");
        else
            screen_put(pen, 1, A_DIM, is_unicode ? "·" : ".");
    }
    pen->x += width - cells;
}

void screen_graph(struct pen *pen, attr_t style, const int64_t *samples, int count)
{
    static const char *const levels[][LEVELS + 1] = {
        {" ", "_", ".", ",", "-", "=", "*", "#"},
        {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇"},
    };
    int64_t highest = 1;
    for (int i = 0; i < count; i++)
        highest = MAX(highest, samples[i]);
    for (int i = 0; i < count; i++)
        screen_put(pen, 1, style, "%s", levels[is_unicode][howmany(samples[i] * LEVELS, highest)]);
}
