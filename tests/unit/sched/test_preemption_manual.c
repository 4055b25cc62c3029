/* The times that docs/preemption.md works out are those that a cluster takes. */
#include "sched/rig.h"

#include <string.h>

enum {
    ASKED = 50,
    PATIENCE_SECONDS = 1000,
};

static Rig *rig_for_row(const char *cell)
{
    g_autoptr(GString) settings = g_string_new(
        "yarn.resourcemanager.scheduler.monitor.enable=true root.queues=a,b root.a.capacity=50 "
        "root.b.capacity=50 user-limit-factor=2 preemption.max_ignored_over_capacity=0");
    g_auto(GStrv) parts = g_strsplit(cell, "`", -1);
    for (guint i = 1; i < g_strv_length(parts); i += 2) {
        g_string_append_printf(settings, " preemption.%s", parts[i]);
    }
    return rig_new(settings->str);
}

/* Returns the row as the cluster would have it. */
static char *measure_row(const char *cell)
{
    g_autoptr(Rig) rig = rig_for_row(cell);
    rig_node(rig, INT64_C(2) * ASKED * 1024, INT64_C(2) * ASKED);
    rig_ask(rig, rig_app(rig, .queue = "a"), 1, 2 * ASKED, 1024);
    App *claimant = rig_app(rig, .queue = "b");
    rig_ask(rig, claimant, 1, ASKED, 1024);

    static const int MARKS[] = {1, ASKED / 2, ASKED};
    GString *row = g_string_new(NULL);
    g_string_printf(row, "| %s |", cell);
    for (int mark = 0, second = 0; mark < (int)G_N_ELEMENTS(MARKS); mark++) {
        for (; claimant->container_count < MARKS[mark] && second < PATIENCE_SECONDS; second++) {
            rig_pass(rig, 1000);
        }
        g_string_append_printf(row, " %d |", second);
    }
    return g_string_free(row, FALSE);
}

TEST(preemption_manual, a_claim_takes_as_long_as_the_table_says)
{
    g_autofree char *page = NULL;
    g_assert_true(g_file_get_contents(DOCS_DIRECTORY "/preemption.md", &page, NULL, NULL));
    const char *table = strstr(page, "| Settings | First container");
    g_assert_nonnull(table);
    g_auto(GStrv) lines = g_strsplit(table, "\n", -1);
    g_assert_cmpint(lines[2][0], ==, '|');
    for (char **line = lines + 2; **line == '|'; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "|", -1);
        g_autofree char *measured = measure_row(g_strstrip(cells[1]));
        g_assert_cmpstr(measured, ==, *line);
    }
}
