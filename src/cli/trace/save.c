/* Every text of the cluster's is written as a value, and none in a comment. */
#include "cli/trace/save.h"

#include "cli/trace/demand.h"
#include "sim/typed.h"
#include "sim/words.h"

#include <inttypes.h>
#include <string.h>

static void append_text(GString *out, const char *key, const char *text)
{
    if (text != NULL) {
        g_string_append_printf(out, " %s=", key);
        words_append(out, text);
    }
}

static void append_time(GString *out, const char *key, int64_t ms)
{
    if (ms > 0) {
        g_string_append_printf(out, " %s=%" PRId64 "ms", key, MIN(ms, WORKLOAD_MAX_MS));
    }
}

static void append_priority(GString *out, int32_t priority)
{
    if (priority != 0) {
        g_string_append_printf(out, " priority=%" PRId32, priority);
    }
}

/* Only the name of a further resource type can need quotes. */
static void append_size(GString *out, const char *key, const SeenSize *size)
{
    if (size->text != NULL && strchr(size->text, '=') != NULL) {
        append_text(out, key, size->text);
    } else {
        g_string_append_printf(out, " %s=%" PRId64 "M,%" PRId64, key, size->memory_mb,
                               size->vcores);
    }
}

static void append_cluster(GString *out, const Recording *recording)
{
    for (guint i = 0; i < recording->shared_labels->len; i++) {
        g_string_append(out, "label ");
        words_append(out, recording->shared_labels->pdata[i]);
        g_string_append(out, " shared\n");
    }
    for (guint i = 0; i < recording->nodes->len; i++) {
        const SeenNode *node = recording->nodes->pdata[i];
        g_autofree char *labels = g_strjoinv(",", (char **)node->labels);
        g_string_append(out, "nodes 1");
        append_text(out, "name", node->host);
        append_size(out, "size", node->size);
        append_text(out, "rack", node->rack);
        append_text(out, "labels", *labels != '\0' ? labels : NULL);
        g_string_append_c(out, '\n');
    }
}

static void append_tasks(GString *out, const Tasks *tasks)
{
    static const char *const COMMENTS[] = {
        [BASIS_SEEN] = "\n",
        [BASIS_WAITING] = "  # still waiting; the time is estimated\n",
        [BASIS_ESTIMATED] = "  # estimated from resource-seconds\n",
    };
    g_string_append_printf(out, "  %s %" PRId64, tasks->begins_stage ? "then" : "tasks",
                           tasks->count);
    append_size(out, "size", &tasks->size);
    append_time(out, "time", tasks->duration_ms);
    append_time(out, "after", tasks->delay_ms);
    append_priority(out, tasks->priority);
    append_text(out, "label", tasks->label);
    g_string_append(out, COMMENTS[tasks->basis]);
}

static void append_app(GString *out, const SeenApp *app, const Demand *demand, int64_t zero,
                       Tally *tally)
{
    bool is_estimated = !app->is_unmanaged && demand->master.text == NULL;
    g_string_append_printf(out, "\n# %s%s%s\napp ", app_id_text(app->id).text,
                           app->has_ended ? "" : "; it had not ended",
                           is_estimated ? "; its master's size is estimated" : "");
    words_append(out, app->name != NULL ? app->name : app_id_text(app->id).text);
    append_text(out, "queue", app->queue);
    append_text(out, "user", app->user);
    append_time(out, "at", app->submitted - zero);
    append_priority(out, app->priority);
    append_text(out, "label", app->label);
    if (app->is_unmanaged) {
        g_string_append(out, " master=none");
    } else {
        append_size(out, "master", &demand->master);
        append_text(out, "master-label", app->master_label);
    }
    append_time(out, "lasts", demand->lasts_ms);
    g_string_append_c(out, '\n');
    for (guint i = 0; i < demand->tasks->len; i++) {
        const Tasks *tasks = &g_array_index(demand->tasks, Tasks, i);
        append_tasks(out, tasks);
        tally->containers += tasks->basis == BASIS_SEEN;
        is_estimated |= tasks->basis != BASIS_SEEN;
    }
    tally->apps++;
    tally->estimated += is_estimated;
    tally->unfinished += !app->has_ended;
}

static int compare_submissions(const void *a, const void *b)
{
    const SeenApp *first = a;
    const SeenApp *second = b;
    int64_t difference = first->submitted - second->submitted;
    if (difference == 0) {
        difference = (int64_t)first->id.number - second->id.number;
    }
    return (difference > 0) - (difference < 0);
}

GString *recording_text(const Recording *recording, int64_t since, Tally *tally)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "weft-workload %d\n", TYPED_VERSION);
    append_cluster(out, recording);
    *tally = (Tally){0};
    int64_t zero = 0;
    g_autoptr(GList) apps =
        g_list_sort(g_hash_table_get_values(recording->apps), compare_submissions);
    for (const GList *each = apps; each != NULL; each = each->next) {
        const SeenApp *app = each->data;
        if (app->has_ended && app->until < since && app->watched == 0) {
            continue;
        }
        g_autoptr(Demand) demand = demand_of(recording, app);
        if (demand == NULL) {
            tally->left_out++;
        } else {
            zero = tally->apps == 0 ? app->submitted : zero;
            append_app(out, app, demand, zero, tally);
        }
    }
    return out;
}
