/* `weft trace`: saves a live cluster's nodes and applications as a workload, by Hadoop's routes. */
#include "cli/members.h"
#include "cli/message.h"
#include "cli/rest.h"
#include "cli/subcommand.h"
#include "cli/trace/save.h"
#include "cli/units.h"
#include "os/clock.h"
#include "sim/quantities.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    DEFAULT_INTERVAL_MS = 2000,
    LEAST_INTERVAL_MS = 10,
};

typedef struct {
    Remote *remote;
    Recording *recording;
    int64_t watch_ms;
    int64_t interval_ms;
    int64_t since;
    int signal_number;
} Trace;

/* *reply is NULL if the ResourceManager has no such thing, or will not show it to this user. */
static bool get_if_there(Trace *trace, const char *path, json_t **reply, GError **error)
{
    g_autoptr(GError) cause = NULL;
    *reply = rest_get(trace->remote, path, &cause);
    if (*reply == NULL && error_code(cause) != ERROR_NOT_FOUND &&
        error_code(cause) != ERROR_DENIED) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return true;
}

static bool look_at_cluster(Trace *trace, GError **error)
{
    json_auto_t *nodes = rest_get(trace->remote, "cluster/nodes?states=RUNNING", error);
    json_auto_t *labels = NULL;
    json_auto_t *limits = NULL;
    if (nodes == NULL || !get_if_there(trace, "cluster/get-node-labels", &labels, error) ||
        !get_if_there(trace, "cluster/scheduler-overview", &limits, error)) {
        return false;
    }
    recording_set_nodes(trace->recording, nodes);
    recording_set_labels(trace->recording, labels);
    recording_set_limits(trace->recording, limits);
    return true;
}

/* An attempt that ends between the two requests may be refused in any way, and is passed over. */
static bool look_at_app(Trace *trace, SeenApp *seen, const json_t *app, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("cluster/apps/%s/appattempts", app_id_text(seen->id).text);
    json_auto_t *attempts = NULL;
    if (member_int(app, "runningContainers") > 0 && !get_if_there(trace, path, &attempts, error)) {
        return false;
    }
    const json_t *items = json_object_get(json_object_get(attempts, "appAttempts"), "appAttempt");
    const json_t *last = items_count(items) > 0 ? items_at(items, items_count(items) - 1) : NULL;
    json_auto_t *containers = NULL;
    if (last == NULL) {
        containers = json_object();
    } else {
        AttemptId attempt = {seen->id, (int32_t)CLAMP(member_int(last, "id"), 1, INT32_MAX)};
        g_autofree char *below =
            g_strdup_printf("%s/%s/containers", path, attempt_id_text(attempt).text);
        containers = rest_get(trace->remote, below, NULL);
    }
    recording_note_look(trace->recording, seen, app, containers, member_text(last, "containerId"));
    return true;
}

static bool look_at_apps(Trace *trace, bool with_ended, GError **error)
{
    json_auto_t *reply = rest_get(
        trace->remote, with_ended ? "cluster/apps" : "cluster/apps?states=ACCEPTED,RUNNING", error);
    const json_t *items = json_object_get(json_object_get(reply, "apps"), "app");
    for (size_t i = 0; i < items_count(items); i++) {
        SeenApp *seen = recording_note_app(trace->recording, items_at(items, i));
        if (seen != NULL && !seen->has_ended &&
            !look_at_app(trace, seen, items_at(items, i), error)) {
            return false;
        }
    }
    return reply != NULL;
}

static void on_signal(int signal_number, void *data)
{
    *(int *)data = signal_number;
}

static bool watch(Trace *trace, GError **error)
{
    Loop *loop = trace->remote->loop;
    loop_on_termination(loop, on_signal, &trace->signal_number);
    message_print("watching for %s; Ctrl-C ends that, and saves what was seen",
                  duration_text(trace->watch_ms).text);
    int64_t end = loop_now(loop) + trace->watch_ms;
    while (loop_now(loop) < end && trace->signal_number == 0) {
        if (!look_at_apps(trace, false, error)) {
            return false;
        }
        if (recording_is_full(trace->recording)) {
            return fail(error, ERROR_LIMIT, "it has seen %d applications, containers and asks",
                        RECORDING_MAX_SIGHTINGS);
        }
        remote_pause(trace->remote, CLAMP(end - loop_now(loop), 0, trace->interval_ms),
                     &trace->signal_number);
    }
    return true;
}

static void print_tally(const Recording *recording, const Tally *tally)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "saved %u node%s and %" PRId64 " application%s, with %" PRId64 " task%s seen",
                    recording->nodes->len, plural(recording->nodes->len), tally->apps,
                    plural(tally->apps), tally->containers, plural(tally->containers));
    const struct {
        int64_t count;
        const char *what;
    } caveats[] = {
        {tally->estimated, "Estimated in part, since not all of their containers were seen"},
        {tally->unfinished, "Cut off, since they had not ended"},
        {tally->left_out, "Left out, since they held nothing or may not be viewed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(caveats); i++) {
        if (caveats[i].count > 0) {
            g_string_append_printf(text, "\n%s: %" PRId64, caveats[i].what, caveats[i].count);
        }
    }
    message_print("%s", text->str);
}

static void save(const Trace *trace)
{
    Tally tally;
    g_autoptr(GString) text = recording_text(trace->recording, trace->since, &tally);
    if (fwrite(text->str, 1, text->len, stdout) == text->len && fflush(stdout) == 0) {
        print_tally(trace->recording, &tally);
    }
}

/* A watch that breaks off may have lasted hours, so what it saw is saved all the same. */
static bool record(Trace *trace, GError **error)
{
    if (!look_at_cluster(trace, error)) {
        return false;
    }
    bool is_whole =
        (trace->watch_ms == 0 || watch(trace, error)) && look_at_apps(trace, true, error);
    if (is_whole || trace->watch_ms > 0) {
        save(trace);
    }
    if (!is_whole && trace->watch_ms > 0) {
        g_prefix_error(error, "the watch ended early: ");
    }
    return is_whole;
}

static bool read_span(const Arguments *arguments, const char *name, int64_t *ms, GError **error)
{
    const char *text = arguments_text(arguments, name, NULL);
    return text == NULL || (quantity_time(text, ms, NULL) && *ms >= LEAST_INTERVAL_MS) ||
           fail_usage(error, "--%s takes a time of at least %dms, such as 5s or 1h, not \"%s\"",
                      name, LEAST_INTERVAL_MS, text);
}

static int run(const Arguments *arguments, GError **error)
{
    Trace trace = {.interval_ms = DEFAULT_INTERVAL_MS};
    if (!read_span(arguments, "watch", &trace.watch_ms, error) ||
        !read_span(arguments, "every", &trace.interval_ms, error)) {
        return EXIT_USAGE;
    }
    if (trace.watch_ms == 0 && arguments_text(arguments, "every", NULL) != NULL) {
        g_set_error(error, USAGE_ERROR, 0, "--every needs --watch");
        return EXIT_USAGE;
    }
    trace.since = trace.watch_ms > 0 ? clock_wall_ms() : 0;
    if (!arguments_time(arguments, "since", &trace.since, error)) {
        return EXIT_USAGE;
    }
    g_autoptr(Recording) recording = recording_new();
    g_autoptr(Remote) remote = remote_open(arguments, error);
    trace.recording = recording;
    trace.remote = remote;
    return remote != NULL && record(&trace, error) ? EXIT_OK : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_TRACE = {
    .name = "trace",
    .summary = "save a cluster's nodes and applications as a workload",
    .details = "Prints a workload for `weft simulate`, from the REST API of Hadoop's or Weft's\n"
               "ResourceManager. That keeps only the resource-seconds of what has ended, from\n"
               "which tasks are estimated; --watch sees the real ones. SPAN is as in 5s or 2h.\n"
               "TIME is how long ago, as in 90m or 7d, or 2026-03-01 [14:30].",
    .options =
        (const Option[]){
            {"watch", 0, "SPAN", "follow the containers for this long, or until Ctrl-C"},
            {"every", 0, "SPAN", "the pause between two looks at them (2s)"},
            {"since", 0, "TIME", "leave out what ended earlier (the start of a watch)"},
            OPTION_CONFIG,
            {0},
        },
    .run = run,
};
