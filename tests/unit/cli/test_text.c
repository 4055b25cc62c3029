/* Units, tables and messages. */
#include "cli/table.h"
#include "cli/units.h"
#include "core/memory_size.h"
#include "test.h"

#include <string.h>

TEST(units, memory_reads_as_people_type_it)
{
    const struct {
        const char *text;
        int64_t megabytes;
    } cases[] = {{"512", 512},   {"512m", 512},     {"1.5G", 1536},
                 {"2 gb", 2048}, {"1TiB", 1 << 20}, {"0.1", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t megabytes = 0;
        g_assert_true(memory_parse(cases[i].text, &megabytes));
        g_assert_cmpint(megabytes, ==, cases[i].megabytes);
    }
}

TEST(units, what_is_no_size_is_refused)
{
    const char *const cases[] = {"",    "0X",   "-1",  "G",     "1X",   "1GBs",
                                 "1e3", "0x10", "nan", "1.2.3", "1,5G", "2P"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t megabytes = 0;
        g_assert_false(memory_parse(cases[i], &megabytes));
    }
}

TEST(units, amounts_print_in_the_largest_unit)
{
    g_assert_cmpstr(memory_text(0).text, ==, "0 MB");
    g_assert_cmpstr(memory_text(1536).text, ==, "1.5 GB");
    g_assert_cmpstr(memory_text(2047).text, ==, "2 GB");
    g_assert_cmpstr(memory_text(3 << 20).text, ==, "3 TB");
    g_assert_cmpstr(duration_text(-5).text, ==, "0.0s");
    g_assert_cmpstr(duration_text(42900).text, ==, "42s");
    g_assert_cmpstr(duration_text(307000).text, ==, "5m07s");
    g_assert_cmpstr(duration_text(12000000).text, ==, "3h20m");
    g_assert_cmpstr(duration_text(100 * 3600 * 1000).text, ==, "4d04h");
}

TEST(units, hours_and_bytes_keep_a_few_digits)
{
    g_assert_cmpstr(hours_text(0).text, ==, "0");
    g_assert_cmpstr(hours_text(0.1).text, ==, "<0.0001");
    g_assert_cmpstr(hours_text(9).text, ==, "0.0025");
    g_assert_cmpstr(hours_text(900).text, ==, "0.25");
    g_assert_cmpstr(hours_text(4500000).text, ==, "1250");
    g_assert_cmpstr(bytes_text(17).text, ==, "17 B");
    g_assert_cmpstr(bytes_text(1536).text, ==, "1.5 KB");
}

TEST(units, a_time_is_how_long_ago_or_a_date)
{
    const int64_t now = INT64_C(1700000000000);
    int64_t time = 0;
    g_assert_true(time_parse("1.5h", now, &time) && time == now - 5400000);
    g_assert_true(time_parse("999999999999999999999w", now, &time) && time == 0);
    g_assert_true(time_parse("2023-11-14T22:13:20Z", 0, &time) && time == now);
    const char *const local[][2] = {{"2026-03-01", "2026-03-01 00:00:00"},
                                    {"2026-03-01 14:30", "2026-03-01 14:30:00"}};
    for (size_t i = 0; i < G_N_ELEMENTS(local); i++) {
        g_assert_true(time_parse(local[i][0], now, &time));
        UnitText text = time_text(time);
        g_assert_cmpstr(text.text, ==, local[i][1]);
    }
    const char *const wrong[] = {"", "7", "d", "-1d", "1e3s", "7days", "2026-02-30", "yesterday"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_assert_false(time_parse(wrong[i], now, &time));
    }
}

static const Column COLUMNS[] = {{"NAME", false}, {"N", true}, {"NOTE", false}, {0}};

TEST(table, columns_line_up_by_what_the_terminal_shows)
{
    g_autoptr(Table) table = table_new(COLUMNS);
    const char *const cells[] = {"織機織", "1", NULL, "e\u0301", "200", "a\033[2J\nb"};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        table_add(table, cells[i]);
    }
    g_autofree char *text = table_text(table);
    g_assert_cmpstr(text, ==,
                    "NAME      N  NOTE\n"
                    "織機織    1  -\n"
                    "e\u0301       200  a\\x1b[2J\\nb\n");
}

TEST(table, a_long_cell_is_cut_between_characters)
{
    g_autoptr(Table) table = table_new(COLUMNS);
    g_autoptr(GString) name = g_string_new(NULL);
    for (int i = 0; i < TABLE_MAX_CELL_WIDTH; i++) {
        g_string_append(name, "織");
    }
    table_add(table, name->str);
    g_autofree char *text = table_text(table);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    assert_contains(text, "織...");
    g_assert_null(strstr(text, name->str));
}

TEST(table, fitting_narrows_the_widest_text)
{
    g_autoptr(Table) table = table_new(COLUMNS);
    table_add(table, "the first stays");
    table_add(table, "12345678901");
    table_add(table, "織機織機織機織機");
    table_fit(table, 40);
    g_autofree char *text = table_text(table);
    assert_contains(text, "\nthe first stays  12345678901  織機織...\n");
}

TEST(table, colour_has_no_width_and_ends_at_a_cut)
{
    g_autoptr(GString) text = g_string_new("\033[31mFAILED\033[0m");
    g_assert_cmpint(text_width(text->str), ==, 6);
    text_shorten(text, 5);
    g_assert_cmpstr(text->str, ==, "\033[31mFA\033[0m...");
}
