#include "table.h"

#include "report.h"

#include <libsmartcols.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct table {
    struct libscols_table *scols;
    struct libscols_line *line;
    size_t count;
    bool is_used[];
};

struct table *table_new(const struct table_column *columns, size_t count)
{
    struct table *table = xcalloc(1, sizeof *table + count * sizeof *table->is_used);
    /* Cells are UTF-8 whatever the user's locale, and widths are measured by this one. */
    setlocale(LC_CTYPE, "C.UTF-8");
    table->scols = scols_new_table();
    table->count = count;
    if (!table->scols)
        out_of_memory();
    scols_table_enable_colors(table->scols, report_may_decorate(STDOUT_FILENO));
    scols_table_enable_noencoding(table->scols, true);
    scols_table_set_column_separator(table->scols, "  ");
    for (size_t i = 0; i < count; i++)
        if (!scols_table_new_column(table->scols, columns[i].title, columns[i].share,
                                    (columns[i].is_number ? SCOLS_FL_RIGHT : 0) |
                                        (columns[i].share > 0 ? SCOLS_FL_TRUNC : 0)))
            out_of_memory();
    return table;
}

void table_add_row(struct table *table)
{
    table->line = scols_table_new_line(table->scols, NULL);
    if (!table->line)
        out_of_memory();
}

void table_set(struct table *table, size_t column, char *text, const char *color)
{
    table->is_used[column] |= *text != '\0';
    scols_line_refer_data(table->line, column, text);
    if (color)
        scols_cell_set_color(scols_line_get_cell(table->line, column), color);
}

size_t table_rows(const struct table *table)
{
    return scols_table_get_nlines(table->scols);
}

void table_flush(struct table *table)
{
    if (!table_rows(table))
        return;
    for (size_t i = 0; i < table->count; i++) {
        struct libscols_column *column = scols_table_get_column(table->scols, i);
        int flags = scols_column_get_flags(column) & ~SCOLS_FL_HIDDEN;
        scols_column_set_flags(column, table->is_used[i] ? flags : flags | SCOLS_FL_HIDDEN);
    }
    if (scols_print_table(table->scols) != 0)
        out_of_memory();
    scols_table_remove_lines(table->scols);
    memset(table->is_used, 0, table->count * sizeof *table->is_used);
}

void table_free(struct table *table)
{
    scols_unref_table(table->scols);
    free(table);
}
