#include "cli/top/frame.h"

#include "cli/members.h"
#include "cli/print.h"
#include "cli/report.h"
#include "cli/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BAR_WIDTH = 24,
    LEAST_COLUMNS_FOR_BARS = 72,
    LEAST_QUEUE_ROWS = 4, /* a gap, the headings and two lines */
};

const char *const ORDER_WORDS[] = {"memory", "vcores", "time", "newest", NULL};

static int64_t weight_of(const Pb__AppReport *app, Order order)
{
    if (order == ORDER_MEMORY || order == ORDER_VCORES) {
        return report_app_use(app)
            .amount[order == ORDER_MEMORY ? RESOURCE_MEMORY : RESOURCE_VCORES];
    }
    return order == ORDER_NEWEST ? app->start_time : -MAX(app->start_time, 0);
}

static int heaviest_first(const void *left, const void *right, void *order)
{
    const Pb__AppReport *a = *(Pb__AppReport *const *)left;
    const Pb__AppReport *b = *(Pb__AppReport *const *)right;
    int64_t first = weight_of(a, *(Order *)order);
    int64_t second = weight_of(b, *(Order *)order);
    return first != second ? (first < second) - (first > second)
                           : app_id_compare(report_app_id(a), report_app_id(b));
}

void snapshot_sort(Snapshot *snapshot, Order order)
{
    Pb__AppsReply *reply = snapshot->apps;
    if (reply->n_apps > 0) {
        qsort_r(reply->apps, reply->n_apps, sizeof *reply->apps, heaviest_first, &order);
    }
}

/* ---- The cluster ---- */

static void add_line(GPtrArray *lines, GString *line)
{
    g_ptr_array_add(lines, g_string_free(line, false));
}

/* ", 2 lost", unless there are none. */
static void append_count(GString *line, const json_t *metrics, const char *member, const char *word,
                         Tone tone)
{
    int64_t count = member_int(metrics, member);
    if (count > 0) {
        g_autofree char *text = g_strdup_printf("%" PRId64 " %s", count, word);
        line_append(g_string_append(line, ", "), tone, text);
    }
}

static GString *begin_line(const char *label)
{
    GString *line = g_string_new(NULL);
    line_append(line, TONE_STRONG, label);
    g_string_append_printf(line, "%*s", 8 - text_width(label), "");
    return line;
}

static void append_bar(GString *line, double part)
{
    g_autofree char *filled = g_strnfill((gsize)ceil(part * BAR_WIDTH), '|');
    line_append(g_string_append_c(line, '['), part >= 0.9 ? TONE_WAITING : TONE_GOOD, filled);
    g_string_append_printf(line, "%*s] ", BAR_WIDTH - (int)strlen(filled), "");
}

static UnitText count_text(int64_t count)
{
    UnitText out;
    g_snprintf(out.text, sizeof out.text, "%" PRId64, count);
    return out;
}

typedef struct {
    const char *label;
    const char *member; /* of an amount across all partitions */
    const char *used;   /* these two are all that Hadoop's Fair Scheduler gives */
    const char *total;
    UnitText (*text)(int64_t amount);
} Gauge;

static void add_gauge(GPtrArray *lines, const json_t *metrics, const Gauge *gauge, bool with_bar)
{
    const json_t *in_use = json_object_get(metrics, "totalUsedResourcesAcrossPartition");
    const json_t *size = json_object_get(metrics, "totalClusterResourcesAcrossPartition");
    int64_t used =
        size != NULL ? member_int(in_use, gauge->member) : member_int(metrics, gauge->used);
    int64_t total =
        size != NULL ? member_int(size, gauge->member) : member_int(metrics, gauge->total);
    double part = total > 0 ? (double)used / (double)total : 0;
    GString *line = begin_line(gauge->label);
    if (with_bar) {
        append_bar(line, CLAMP(part, 0, 1));
    }
    g_string_append_printf(line, "%3.0f%%  %s of %s", 100 * part, gauge->text(used).text,
                           gauge->text(total).text);
    add_line(lines, line);
}

static void add_cluster(GPtrArray *lines, const Snapshot *snapshot, bool with_bars)
{
    const json_t *metrics = snapshot->metrics;
    GString *line = begin_line("Cluster");
    line_append(line, TONE_PLAIN, host_port_text(&snapshot->address).text);
    g_string_append_printf(line, " at %s", time_text(snapshot->time).text);
    add_line(lines, line);

    line = begin_line("Nodes");
    g_string_append_printf(line, "%" PRId64 " active", member_int(metrics, "activeNodes"));
    append_count(line, metrics, "decommissioningNodes", "draining", TONE_WAITING);
    append_count(line, metrics, "unhealthyNodes", "unhealthy", TONE_BAD);
    append_count(line, metrics, "lostNodes", "lost", TONE_BAD);
    add_line(lines, line);

    line = begin_line("Apps");
    g_string_append_printf(line, "%" PRId64 " running", member_int(metrics, "appsRunning"));
    append_count(line, metrics, "appsPending", "waiting", TONE_WAITING);
    append_count(line, metrics, "appsCompleted", "finished", TONE_PLAIN);
    append_count(line, metrics, "appsFailed", "failed", TONE_PLAIN);
    append_count(line, metrics, "appsKilled", "killed", TONE_PLAIN);
    add_line(lines, line);

    add_gauge(lines, metrics, &(Gauge){"Memory", "memory", "allocatedMB", "totalMB", memory_text},
              with_bars);
    add_gauge(
        lines, metrics,
        &(Gauge){"Vcores", "vCores", "allocatedVirtualCores", "totalVirtualCores", count_text},
        with_bars);
}

/* ---- Tables ---- */

/* After a blank line. Takes the table. */
static void add_table(GPtrArray *lines, Table *table, int columns)
{
    table_fit(table, columns);
    g_autofree char *text = table_text(table);
    table_free(table);
    g_ptr_array_add(lines, g_strdup(""));
    for (char *rest = text; *rest != '\0';) {
        g_ptr_array_add(lines, g_strdup(strsep(&rest, "\n")));
    }
}

/* If they do not all fit, the idle ones give way first. */
static void add_queues(GPtrArray *lines, const QueueTree *tree, int rows, int columns)
{
    size_t count = json_array_size(tree->queues);
    size_t room = (size_t)rows - 2;
    json_auto_t *shown = json_array();
    for (size_t i = 0; i < count && json_array_size(shown) < room - (count > room); i++) {
        json_t *queue = json_array_get(tree->queues, i);
        if (count <= room || i == 0 || queue_is_busy(queue)) {
            json_array_append(shown, queue);
        }
    }
    add_table(lines, queue_table_new(tree, shown), columns);
    if (count > room) {
        g_ptr_array_add(lines, g_strdup_printf("and %zu more, which `weft queues` shows",
                                               count - json_array_size(shown)));
    }
}

static void add_apps(GPtrArray *lines, const Pb__AppsReply *apps, const View *view, int columns)
{
    if (apps->n_apps == 0) {
        g_ptr_array_add(lines, g_strdup(""));
        g_ptr_array_add(lines, g_strdup("No application to show."));
        return;
    }
    size_t count = MIN(apps->n_apps - (size_t)view->first, (size_t)view->page);
    add_table(lines, app_table_new(apps->apps + view->first, count, view->known), columns);
}

static GString *footer(const View *view, int count)
{
    GString *line = g_string_new(NULL);
    if (view->trouble != NULL) {
        g_autofree char *text = g_strdup_printf("Not up to date: %.*s",
                                                (int)strcspn(view->trouble, "\n"), view->trouble);
        line_append(line, TONE_BAD, text);
        return line;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "q quits   s sorts (%s)", ORDER_WORDS[view->order]);
    if (count > view->page) {
        g_string_append_printf(text, "   %d-%d of %d, arrows scroll", view->first + 1,
                               view->first + view->page, count);
    }
    line_append(line, TONE_FAINT, text->str);
    return line;
}

GPtrArray *frame_fit(const Snapshot *snapshot, View *view, TerminalSize size)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    add_cluster(lines, snapshot, size.columns >= LEAST_COLUMNS_FOR_BARS);
    int count = (int)snapshot->apps->n_apps;
    int free_rows = size.rows - 1 - (int)lines->len;
    int queue_rows = MAX(free_rows / 2 - 1, free_rows - 2 - count);
    if (queue_rows >= LEAST_QUEUE_ROWS) {
        add_queues(lines, snapshot->queues, queue_rows, size.columns);
    }
    view->page = MAX(size.rows - 1 - (int)lines->len - 2, 1);
    view->first = CLAMP(view->first, 0, MAX(count - view->page, 0));
    add_apps(lines, snapshot->apps, view, size.columns);
    g_ptr_array_set_size(lines, size.rows - 1);
    add_line(lines, footer(view, count));
    for (guint i = 0; i < lines->len; i++) {
        GString *line = g_string_new(lines->pdata[i]);
        text_shorten(line, size.columns);
        g_free(lines->pdata[i]);
        lines->pdata[i] = g_string_free(line, false);
    }
    return lines;
}

GPtrArray *frame_whole(const Snapshot *snapshot, const KnownIds *known)
{
    enum {
        AMPLE = G_MAXINT / 2
    };
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    add_cluster(lines, snapshot, true);
    add_queues(lines, snapshot->queues, AMPLE, AMPLE);
    add_apps(lines, snapshot->apps, &(View){.known = known, .page = AMPLE}, AMPLE);
    return lines;
}
