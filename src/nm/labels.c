#include "nm/labels.h"

#include "core/bom.h"
#include "os/command.h"
#include "os/log.h"
#include "os/worker.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <string.h>

#define SCRIPT_PREFIX "NODE_PARTITION:"

enum {
    MAX_SCRIPT_OUTPUT = 1024 * 1024,
    RETRY_MS = 5000, /* after a refusal, which is mostly for a label that is yet to be added */
};

struct LabelSource {
    Loop *loop;
    Conf *conf;
    LoopFunc on_change;
    void *data;
    Timer *fetch_timer;
    Command *script;    /* while it runs */
    WorkerPool *reader; /* of the configuration */

    char **labels; /* NULL with no provider, and until the script has first ended */
    int64_t report_due;
    bool awaits_answer;
    char *refusal; /* the last that was logged */
};

static bool provider_is(const Conf *conf, const char *name)
{
    return g_ascii_strcasecmp(conf_text(conf, SETTING_NM_LABELS_PROVIDER), name) == 0;
}

static char **split_labels(const char *text)
{
    g_autoptr(Arena) arena = arena_new();
    return g_strdupv((char **)value_split(text, "&,", arena));
}

static void take(LabelSource *source, const char *text)
{
    g_auto(GStrv) labels = split_labels(text);
    if (source->labels == NULL ||
        !g_strv_equal((const char *const *)labels, (const char *const *)source->labels)) {
        g_strfreev(source->labels);
        source->labels = g_steal_pointer(&labels);
        source->report_due = 0;
        source->on_change(source->data);
    }
}

static void schedule_fetch(LabelSource *source)
{
    int64_t interval_ms = conf_int(source->conf, SETTING_NM_LABELS_INTERVAL_MS);
    if (interval_ms > 0) {
        timer_start(source->fetch_timer, interval_ms);
    }
}

static void fetch_failed(LabelSource *source, const char *cause)
{
    log_warn("The node's labels stay as they are: %s", cause);
    if (source->labels == NULL) {
        take(source, "");
    }
}

/* As in Hadoop, the last such line counts. */
static void take_output(LabelSource *source, const char *output)
{
    output += bom_length(output);
    g_auto(GStrv) lines = g_strsplit_set(output, "\r\n", -1);
    const char *text = "";
    for (char **line = lines; *line != NULL; line++) {
        if (g_str_has_prefix(g_strstrip(*line), SCRIPT_PREFIX)) {
            text = *line + strlen(SCRIPT_PREFIX);
        }
    }
    take(source, text);
}

static void on_script_done(const CommandResult *result, void *data)
{
    LabelSource *source = data;
    const char *path = conf_text(source->conf, SETTING_NM_LABELS_SCRIPT);
    source->script = NULL;
    g_autofree char *cause = NULL;
    if (result->timed_out) {
        cause = g_strdup_printf("%s ran for longer than %s", path,
                                setting_name(SETTING_NM_LABELS_TIMEOUT_MS));
    } else if (result->truncated) {
        cause = g_strdup_printf("%s wrote more than %d bytes", path, MAX_SCRIPT_OUTPUT);
    } else if (result->status != 0) {
        cause =
            g_strdup_printf("%s ended with status %d: %.500s", path, result->status, result->err);
    }
    if (cause != NULL) {
        fetch_failed(source, cause);
    } else {
        take_output(source, result->out);
    }
    schedule_fetch(source);
}

static bool run_script(LabelSource *source, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, conf_text(source->conf, SETTING_NM_LABELS_SCRIPT));
    for (const char *const *word = conf_list(source->conf, SETTING_NM_LABELS_SCRIPT_ARGUMENTS);
         *word != NULL; word++) {
        g_strv_builder_add(builder, *word);
    }
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    int64_t timeout_ms = conf_int(source->conf, SETTING_NM_LABELS_TIMEOUT_MS);
    source->script = command_run(source->loop, &(ChildSpec){.argv = (const char *const *)argv},
                                 timeout_ms > 0 ? timeout_ms : LONG_CEILING, MAX_SCRIPT_OUTPUT,
                                 on_script_done, source, error);
    return source->script != NULL;
}

typedef struct {
    LabelSource *source; /* the loop's alone */
    const char *directory;
    Conf *conf;
    GError *error;
} Reload;

static void reload(void *data)
{
    Reload *job = data;
    job->conf = conf_load(job->directory, ROLE_NODEMANAGER, &job->error);
}

static void on_reloaded(void *data)
{
    const Reload *job = data;
    if (job->conf != NULL) {
        take(job->source, conf_text(job->conf, SETTING_NM_LABELS));
    } else {
        fetch_failed(job->source, job->error->message);
    }
    schedule_fetch(job->source);
}

static void free_reload(void *data)
{
    Reload *job = data;
    g_clear_pointer(&job->conf, conf_unref);
    g_clear_error(&job->error);
    g_free(job);
}

static void fetch(void *data)
{
    LabelSource *source = data;
    g_autoptr(GError) error = NULL;
    if (provider_is(source->conf, "script") && !run_script(source, &error)) {
        fetch_failed(source, error->message);
        schedule_fetch(source);
    } else if (provider_is(source->conf, "config") && conf_directory(source->conf) != NULL) {
        Reload *job = g_new(Reload, 1);
        *job = (Reload){.source = source, .directory = conf_directory(source->conf)};
        worker_submit(source->reader, &(JobSteps){reload, on_reloaded, free_reload}, job);
    }
}

bool label_source_check(const Conf *conf, GError **error)
{
    if (provider_is(conf, "script")) {
        return *conf_text(conf, SETTING_NM_LABELS_SCRIPT) != '\0' ||
               fail(error, ERROR_CONFIG, "%s: script needs %s",
                    setting_name(SETTING_NM_LABELS_PROVIDER),
                    setting_name(SETTING_NM_LABELS_SCRIPT));
    }
    return provider_is(conf, "") || provider_is(conf, "config") ||
           fail(error, ERROR_CONFIG, "%s: must be config or script; Weft cannot run a Java class",
                setting_name(SETTING_NM_LABELS_PROVIDER));
}

LabelSource *label_source_new(Loop *loop, Conf *conf, LoopFunc on_change, void *data,
                              GError **error)
{
    if (!label_source_check(conf, error)) {
        return NULL;
    }
    LabelSource *source = g_new(LabelSource, 1);
    *source = (LabelSource){
        .loop = loop,
        .conf = conf,
        .on_change = on_change,
        .data = data,
        .fetch_timer = timer_new(loop, fetch, source),
        .reader = worker_pool_new(loop, 1),
    };
    if (provider_is(conf, "config")) {
        source->labels = split_labels(conf_text(conf, SETTING_NM_LABELS));
        schedule_fetch(source);
    } else if (provider_is(conf, "script") && !run_script(source, error)) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_NM_LABELS_SCRIPT));
        g_clear_pointer(&source, label_source_free);
    }
    return source;
}

void label_source_free(LabelSource *source)
{
    command_cancel(source->script);
    worker_pool_free(source->reader);
    timer_free(source->fetch_timer);
    g_strfreev(source->labels);
    g_free(source->refusal);
    g_free(source);
}

bool label_source_is_ready(const LabelSource *source)
{
    return source->labels != NULL || source->script == NULL;
}

Pb__LabelSet *label_source_report(LabelSource *source, bool registers, Arena *arena)
{
    int64_t now = loop_now(source->loop);
    if (source->labels == NULL ||
        !(registers || source->awaits_answer || now >= source->report_due)) {
        return NULL;
    }
    source->awaits_answer = true;
    source->report_due = now + conf_int(source->conf, SETTING_NM_LABELS_RESYNC_MS);
    Pb__LabelSet *report = proto_new(arena, label_set);
    for (char **label = source->labels; *label != NULL; label++) {
        proto_append(arena, report, labels, label_to_proto(arena, *label, true));
    }
    return report;
}

void label_source_answered(LabelSource *source, bool accepted, const char *diagnostics)
{
    if (!source->awaits_answer) {
        return;
    }
    source->awaits_answer = false;
    if (accepted) {
        g_clear_pointer(&source->refusal, g_free);
        return;
    }
    source->report_due = MIN(source->report_due, loop_now(source->loop) + RETRY_MS);
    const char *cause = proto_text(diagnostics)[0] != '\0'
                            ? diagnostics
                            : "its yarn.node-labels.configuration-type is not distributed";
    if (g_strcmp0(cause, source->refusal) != 0) {
        log_warn("The ResourceManager refuses the node's labels: %s", cause);
        g_free(source->refusal);
        source->refusal = g_strdup(cause);
    }
}
