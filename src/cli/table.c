#include "cli/table.h"

#include "os/log.h"

#include <string.h>

static const char ELLIPSIS[] = "...";
enum {
    GAP = 2
};

struct Table {
    const Column *columns;
    guint column_count;
    int *widths;
    GPtrArray *cells; /* row by row, the headings first; valid UTF-8 */
};

static int character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    if (g_unichar_iszerowidth(character)) {
        return 0;
    }
    return g_unichar_iswide(character) ? 2 : 1;
}

static int text_width(const char *text)
{
    int width = 0;
    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at)) {
        width += character_width(at);
    }
    return width;
}

static void shorten(GString *cell)
{
    const char *end = cell->str;
    int room = TABLE_MAX_CELL_WIDTH - (int)strlen(ELLIPSIS);
    for (; character_width(end) <= room; end = g_utf8_next_char(end)) {
        room -= character_width(end);
    }
    g_string_truncate(cell, (size_t)(end - cell->str));
    g_string_append(cell, ELLIPSIS);
}

Table *table_new(const Column *columns)
{
    Table *table = g_new0(Table, 1);
    table->columns = columns;
    while (columns[table->column_count].heading != NULL) {
        table->column_count++;
    }
    table->widths = g_new0(int, table->column_count);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < table->column_count; i++) {
        table_add(table, columns[i].heading);
    }
    return table;
}

void table_free(Table *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table->widths);
    g_free(table);
}

void table_add(Table *table, const char *text)
{
    GString *cell = g_string_new(NULL);
    log_append_escaped(cell, text != NULL && *text != '\0' ? text : "-");
    if (text_width(cell->str) > TABLE_MAX_CELL_WIDTH) {
        shorten(cell);
    }
    int *width = &table->widths[table->cells->len % table->column_count];
    *width = MAX(*width, text_width(cell->str));
    g_ptr_array_add(table->cells, g_string_free(cell, false));
}

void table_addf(Table *table, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    table_add(table, text);
}

char *table_text(const Table *table)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < table->cells->len; i++) {
        guint column = i % table->column_count;
        const char *cell = table->cells->pdata[i];
        int padding = table->widths[column] - text_width(cell);
        int before = table->columns[column].right_aligned ? padding : 0;
        g_string_append_printf(text, "%*s%s", before, "", cell);
        if (column + 1 < table->column_count) {
            g_string_append_printf(text, "%*s", padding - before + GAP, "");
        } else {
            g_string_append_c(text, '\n');
        }
    }
    return g_string_free(text, false);
}
