/*
 * Hadoop's scheduler activities. It records what the next heartbeats try. Weft tries nothing that
 * would fail, so it gives the reason for each wait as it stands, in the same shapes.
 */
#include "rm/rest/app_view.h"
#include "rm/rest/internal.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define SKIPPED "SKIPPED"

enum {
    MAX_WAITS_OF_ONE_APP = 10, /* in the report of the whole cluster */
    MAX_WAITS = 1000,
    MAX_FILTER_VALUES = 100,
};

static void write_moment(Writer *writer, int64_t now)
{
    time_t seconds = now / 1000;
    struct tm fields;
    char text[64];
    strftime(text, sizeof text, "%a %b %d %T UTC %Y", gmtime_r(&seconds, &fields));
    writer_int(writer, "timestamp", now);
    writer_string(writer, "dateTime", text);
}

static void write_refusal(Writer *writer, const Wait *wait)
{
    writer_int(writer, "requestPriority", wait->priority);
    writer_int(writer, "allocationRequestId", wait->request_id);
    writer_string(writer, "allocationState", SKIPPED);
    writer_string(writer, "diagnostic", wait->text);
}

/*
 * Hadoop groups the nodes that it tried. One reason covers all nodes, so there is nothing to group.
 */
static bool check_grouping(const HttpRequest *request, GError **error)
{
    static const char *const groupings[] = {"diagnostic", NULL};
    unsigned chosen = 0;
    return http_query_choices(request, "groupBy", groupings, &chosen, error);
}

/* The cluster */

typedef struct {
    const App *app;
    const Wait *wait;
} Row;

/* The order of the tree. The sort is stable, so the rows of an application stay together. */
static int compare_rows(const void *a, const void *b)
{
    const Row *first = a;
    const Row *second = b;
    int by_partition = g_strcmp0(first->wait->partition, second->wait->partition);
    return by_partition != 0 ? by_partition : strcmp(first->app->queue, second->app->queue);
}

/* Of Row, from the oldest applications that the caller may view. Returns whether that is all. */
static bool collect_rows(ResourceManager *rm, const Caller *caller, const Node *node, Arena *arena,
                         GArray *rows)
{
    size_t room = MAX_WAITS;
    list_for_each (cluster_apps(rm->cluster), App, in_cluster, app) {
        if (app_has_ended(app) || !access_may_view(rm, caller, app)) {
            continue;
        }
        if (room == 0) {
            return false;
        }
        Wait *waits = NULL;
        size_t count = cluster_explain_briefly(rm->cluster, app, MIN(room, MAX_WAITS_OF_ONE_APP),
                                               arena, &waits);
        room -= count;
        for (size_t i = 0; i < count; i++) {
            if (node == NULL || g_strcmp0(waits[i].partition, node->partition) == 0) {
                g_array_append_vals(rows, &(Row){app, &waits[i]}, 1);
            }
        }
    }
    return true;
}

/*
 * Each of the next three writes the rows from the first on that belong to it, and gives how many.
 */

static size_t write_app(Writer *writer, const Row *rows, size_t count)
{
    writer_object(writer, NULL);
    writer_string(writer, "name", app_id_text(rows->app->id).text);
    writer_int(writer, "appPriority", rows->app->priority);
    writer_string(writer, "allocationState", SKIPPED);
    writer_list(writer, "children");
    size_t done = 0;
    for (; done < count && rows[done].app == rows->app; done++) {
        const Wait *wait = rows[done].wait;
        writer_object(writer, NULL);
        writer_printf(writer, "name", "request_%d_%" PRId64, wait->priority, wait->request_id);
        write_refusal(writer, wait);
        writer_end(writer);
    }
    writer_end(writer);
    writer_end(writer);
    return done;
}

static bool is_within(const char *queue, const char *path, size_t length)
{
    return strncmp(queue, path, length) == 0 && (queue[length] == '.' || queue[length] == '\0');
}

/* The queue is the first `length` bytes of the first row's. */
static size_t write_queue(Writer *writer, const char *member, const Row *rows, size_t count,
                          size_t length)
{
    writer_object(writer, member);
    writer_printf(writer, "name", "%.*s", (int)length, rows->app->queue);
    writer_string(writer, "allocationState", SKIPPED);
    writer_list(writer, "children");
    size_t done = 0;
    while (done < count && is_within(rows[done].app->queue, rows->app->queue, length)) {
        const char *below = rows[done].app->queue + length;
        done += *below == '\0' ? write_app(writer, rows + done, count - done)
                               : write_queue(writer, NULL, rows + done, count - done,
                                             length + 1 + strcspn(below + 1, "."));
    }
    writer_end(writer);
    writer_end(writer);
    return done;
}

static size_t write_partition(Writer *writer, const Row *rows, size_t count)
{
    size_t own = 1;
    while (own < count && g_strcmp0(rows[own].wait->partition, rows->wait->partition) == 0) {
        own++;
    }
    writer_object(writer, NULL);
    writer_string(writer, "partition", rows->wait->partition);
    writer_string(writer, "finalAllocationState", SKIPPED);
    size_t done = write_queue(writer, "root", rows, own, strcspn(rows->app->queue, "."));
    writer_end(writer);
    return done;
}

static void write_activities(HttpRequest *request, ResourceManager *rm, const Node *node)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    Caller caller = rest_caller(request);
    bool is_whole = collect_rows(rm, &caller, node, arena, rows);
    g_array_sort(rows, compare_rows);
    Writer *writer = http_writer(request);
    writer_string(writer, "nodeId", node != NULL ? node->name : NULL);
    write_moment(writer, loop_now(rm->loop));
    if (!is_whole) {
        writer_printf(writer, "diagnostic", "Only the first %d waits were looked at.", MAX_WAITS);
    } else if (rows->len == 0) {
        writer_string(writer, "diagnostic", "Nothing waits.");
    }
    writer_list(writer, "allocations");
    for (size_t done = 0; done < rows->len;) {
        done += write_partition(writer, &g_array_index(rows, Row, done), rows->len - done);
    }
    writer_end(writer);
}

/* Sets *found to the registered node that nodeId names, by its id or its host, if it is given. */
static bool read_node(const HttpRequest *request, const Cluster *cluster, const Node **found,
                      GError **error)
{
    const char *name = http_query(request, "nodeId");
    if (name == NULL) {
        return true;
    }
    list_for_each (cluster_all_nodes(cluster), Node, by_change, node) {
        if (node_is_active(node) &&
            (g_str_equal(node->name, name) || g_str_equal(node->host, name))) {
            *found = node;
            return true;
        }
    }
    return fail(error, ERROR_NOT_FOUND, "nodeId: %s is not registered", name);
}

bool rest_get_activities(HttpRequest *request, void *context, GError **error)
{
    ResourceManager *rm = context;
    const Node *node = NULL;
    if (!check_grouping(request, error) || !read_node(request, rm->cluster, &node, error)) {
        return false;
    }
    writer_document(http_writer(request), "activities");
    write_activities(request, rm, node);
    http_reply(request, STATUS_OK);
    return true;
}

/* However many are asked for, they would all be the same. */
bool rest_get_bulk_activities(HttpRequest *request, void *context, GError **error)
{
    int64_t count = 0;
    if (!check_grouping(request, error) ||
        !http_query_int(request, "activitiesCount", INT32_MIN, INT32_MAX, &count, error)) {
        return false;
    }
    writer_document(http_writer(request), "bulkActivities");
    writer_list(http_writer(request), "activities");
    writer_object(http_writer(request), NULL);
    write_activities(request, context, NULL);
    http_reply(request, STATUS_OK);
    return true;
}

/* One application */

typedef struct {
    int64_t values[MAX_FILTER_VALUES];
    size_t count; /* 0 matches every number */
} Numbers;

static bool read_numbers(const HttpRequest *request, const char *name, Numbers *numbers,
                         GError **error)
{
    g_auto(GStrv) texts = http_query_list(request, name);
    if (g_strv_length(texts) > MAX_FILTER_VALUES) {
        return fail(error, ERROR_LIMIT, "%s takes at most %d values", name, MAX_FILTER_VALUES);
    }
    for (char **text = texts; *text != NULL; text++) {
        if (!g_ascii_string_to_signed(*text, 10, INT64_MIN, INT64_MAX,
                                      &numbers->values[numbers->count++], NULL)) {
            return fail(error, ERROR_INVALID, "%s: '%s' is not a whole number", name, *text);
        }
    }
    return true;
}

static bool is_among(const Numbers *numbers, int64_t value)
{
    for (size_t i = 0; i < numbers->count; i++) {
        if (numbers->values[i] == value) {
            return true;
        }
    }
    return numbers->count == 0;
}

/* These say what to record and how much of it to give, which makes no difference to the present. */
static bool check_recording(const HttpRequest *request, GError **error)
{
    static const char *const actions[] = {"get", "refresh", NULL};
    static const char *const truths[] = {"false", "true", NULL};
    const char *seconds = http_query(request, "maxTime");
    char *end = NULL;
    if (seconds != NULL && (!(g_ascii_strtod(seconds, &end) >= 0) || *end != '\0')) {
        return fail(error, ERROR_INVALID, "maxTime: '%s' is not a number of seconds", seconds);
    }
    unsigned chosen = 0;
    int64_t limit = 0;
    return check_grouping(request, error) &&
           http_query_choices(request, "actions", actions, &chosen, error) &&
           http_query_choices(request, "summarize", truths, &chosen, error) &&
           http_query_int(request, "limit", 1, INT32_MAX, &limit, error);
}

static void write_app_allocation(Writer *writer, const App *app, const Wait *waits, size_t count,
                                 int64_t now)
{
    writer_object(writer, NULL);
    write_moment(writer, now);
    writer_string(writer, "queueName", app->queue);
    writer_int(writer, "appPriority", app->priority);
    writer_string(writer, "allocationState", SKIPPED);
    writer_list(writer, "children");
    for (size_t i = 0; i < count; i++) {
        writer_object(writer, NULL);
        write_refusal(writer, &waits[i]);
        writer_end(writer);
    }
    writer_end(writer);
    writer_end(writer);
}

bool rest_get_app_activities(HttpRequest *request, void *context, GError **error)
{
    ResourceManager *rm = context;
    Numbers priorities = {0};
    Numbers ids = {0};
    if (!check_recording(request, error) ||
        !read_numbers(request, "requestPriorities", &priorities, error) ||
        !read_numbers(request, "allocationRequestIds", &ids, error)) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    const App *app = rest_app(request, rm, NULL);
    Wait *waits = NULL;
    size_t count = cluster_explain(rm->cluster, app, REST_MAX_ASKS_SHOWN, arena, &waits);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_among(&priorities, waits[i].priority) && is_among(&ids, waits[i].request_id)) {
            waits[kept++] = waits[i];
        }
    }
    Writer *writer = http_writer(request);
    writer_document(writer, "appActivities");
    writer_string(writer, "applicationId", app_id_text(app->id).text);
    if (kept == 0) {
        writer_string(writer, "diagnostic", "Nothing waits.");
        write_moment(writer, loop_now(rm->loop));
    } else {
        writer_list(writer, "allocations");
        write_app_allocation(writer, app, waits, kept, loop_now(rm->loop));
    }
    http_reply(request, STATUS_OK);
    return true;
}
