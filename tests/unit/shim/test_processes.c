/* The process table, and the shim's record. */
#include "shim/processes.h"
#include "shim/protocol.h"
#include "test.h"

#include <unistd.h>

TEST(processes, a_name_cannot_forge_the_fields_after_it)
{
    Process process;
    g_assert_true(process_parse(
        "42 (a) S 1 1 (b) R 7 8 9 0 -1 4194304 0 0 0 0 1 20 300 4000 20 0 1 0 555 8192 3 0\n",
        &process));
    g_assert_cmpint(process.pid, ==, 42);
    g_assert_cmpstr(process.name, ==, "a) S 1 1 (b");
    g_assert_cmpint(process.parent, ==, 7);
    g_assert_cmpint(process.group, ==, 8);
    g_assert_cmpuint(process.cpu_ticks, ==, 4321);
    g_assert_cmpuint(process.start_ticks, ==, 555);
    g_assert_cmpuint(process.virtual_bytes, ==, 8192);
    g_assert_cmpuint(process.resident_pages, ==, 3);

    g_assert_false(process_parse("42 (a) R 7 8", &process));
    g_assert_false(process_parse("42 )a( R", &process));
    g_assert_false(process_parse("", &process));
}

TEST(processes, this_process_is_below_its_parent)
{
    ProcessTable table;
    g_assert_true(process_table_read(&table));
    g_autofree Process *found = g_new(Process, table.count);
    size_t count = process_table_descendants(&table, getppid(), found);
    int matches = 0;
    for (size_t i = 0; i < count; i++) {
        matches +=
            found[i].pid == getpid() && found[i].group == getpgrp() && found[i].resident_pages > 0;
    }
    g_assert_cmpint(matches, ==, 1);
    process_table_clear(&table);
}

TEST(processes, descendants_follow_their_parents_and_a_cycle_ends)
{
    Process rows[] = {
        {.pid = 9, .parent = 1}, {.pid = 5, .parent = 1}, {.pid = 4, .parent = 3},
        {.pid = 3, .parent = 5}, {.pid = 7, .parent = 6}, {.pid = 6, .parent = 7},
    };
    ProcessTable table = {rows, G_N_ELEMENTS(rows)};
    Process found[G_N_ELEMENTS(rows)];
    g_assert_cmpuint(process_table_descendants(&table, 5, found), ==, 2);
    g_assert_cmpint(found[0].pid, ==, 3);
    g_assert_cmpint(found[1].pid, ==, 4);
    g_assert_cmpuint(process_table_descendants(&table, 9, found), ==, 0);
    g_assert_cmpuint(process_table_descendants(&table, 6, found), <=, table.count);
}

TEST(record, reads_back_and_refuses_other_versions)
{
    char text[SHIM_RECORD_SIZE];
    ShimRecord record;
    shim_record_format((ShimRecord){SHIM_EXITED, 137}, text);
    g_assert_cmpmem(text, sizeof text, "weft-shim 1 exited 137         \n", sizeof text);
    g_assert_true(shim_record_parse(text, sizeof text, &record));
    g_assert_true(record.outcome == SHIM_EXITED && record.value == 137);

    g_assert_false(shim_record_parse(text, sizeof text - 1, &record));
    g_assert_false(shim_record_parse("weft-shim 2 exited 137         \n", sizeof text, &record));
    g_assert_false(shim_record_parse("weft-shim 1 exited 256         \n", sizeof text, &record));
}
