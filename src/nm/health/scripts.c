#include "nm/health/scripts.h"

#include "conf/health_scripts.h"
#include "core/bom.h"
#include "os/command.h"
#include "os/log.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_OUTPUT_BYTES = 1024 * 1024,
    MAX_COMPLAINT_BYTES = 2048,
};

typedef struct {
    HealthChecker *checker;
    const HealthScript *script;
    GStrv argv;
    Timer *timer;
    Command *command; /* while it runs */
    int64_t start_time;
    int64_t end_time; /* 0 until its first verdict */
    char *complaint;  /* NULL while all is well */
} Runner;

struct HealthChecker {
    Loop *loop;
    bool holds_start;
    LoopFunc on_change;
    void *data;
    Runner runners[HEALTH_SCRIPTS_MAX];
    size_t count;
    GString *report;
};

/* Takes over `complaint`. */
static void conclude(Runner *runner, char *complaint)
{
    HealthChecker *checker = runner->checker;
    if (complaint != NULL && g_strcmp0(complaint, runner->complaint) != 0) {
        log_warn("%s finds the node unhealthy: %s", runner->script->path, complaint);
    } else if (complaint == NULL && runner->complaint != NULL) {
        log_info("%s finds the node healthy again", runner->script->path);
    }
    bool is_news = runner->end_time == 0 || (complaint == NULL) != (runner->complaint == NULL);
    g_free(runner->complaint);
    runner->complaint = complaint;
    runner->end_time = loop_now(checker->loop);
    timer_start(runner->timer,
                MAX(runner->start_time + runner->script->interval_ms - runner->end_time, 0));
    if (is_news) {
        checker->on_change(checker->data);
    }
}

/* All of the output, as in Hadoop; or if that is long, what follows from the first ERROR on. */
static char *complaint_in(const char *output)
{
    output += bom_length(output);
    const char *line = output;
    while (*line != '\0' && !g_str_has_prefix(line, "ERROR")) {
        line += strcspn(line, "\r\n");
        line += strspn(line, "\r\n");
    }
    if (*line == '\0') {
        return NULL;
    }
    const char *start = strlen(output) <= MAX_COMPLAINT_BYTES ? output : line;
    return g_strstrip(g_utf8_make_valid(start, (gssize)strnlen(start, MAX_COMPLAINT_BYTES)));
}

static void on_done(const CommandResult *result, void *data)
{
    Runner *runner = data;
    const HealthScript *script = runner->script;
    runner->command = NULL;
    if (result->timed_out) {
        conclude(runner, g_strdup_printf("Node health script timed out: %s ran for %lld ms",
                                         script->path, (long long)script->timeout_ms));
    } else if (result->status != 0) {
        /* A slip in a script that every node runs must not take the whole cluster down. */
        log_warn("%s ended with status %d, which counts as healthy: %.500s", script->path,
                 result->status, result->err);
        conclude(runner, NULL);
    } else {
        conclude(runner, complaint_in(result->out));
    }
}

static void run(void *data)
{
    Runner *runner = data;
    Loop *loop = runner->checker->loop;
    g_autoptr(GError) error = NULL;
    runner->start_time = loop_now(loop);
    runner->command =
        command_run(loop, &(ChildSpec){.argv = (const char *const *)runner->argv},
                    runner->script->timeout_ms, MAX_OUTPUT_BYTES, on_done, runner, &error);
    if (runner->command == NULL) {
        conclude(runner, g_strdup_printf("Node health script failed: %s", error->message));
    }
}

static void add_runner(HealthChecker *checker, const HealthScript *script)
{
    g_autofree char *path = g_canonicalize_filename(script->path, NULL);
    if (access(path, X_OK) != 0) {
        log_warn("The health script %s is not run: %m", path);
        return;
    }
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, path);
    for (const char *const *word = script->arguments; *word != NULL; word++) {
        g_strv_builder_add(argv, *word);
    }
    Runner *runner = &checker->runners[checker->count++];
    *runner = (Runner){
        .checker = checker,
        .script = script,
        .argv = g_strv_builder_end(argv),
        .timer = timer_new(checker->loop, run, runner),
    };
    timer_soon(runner->timer);
}

HealthChecker *health_checker_new(Loop *loop, const Conf *conf, LoopFunc on_change, void *data)
{
    HealthChecker *checker = g_new(HealthChecker, 1);
    *checker = (HealthChecker){
        .loop = loop,
        .holds_start = conf_bool(conf, SETTING_NM_HEALTH_BEFORE_START),
        .on_change = on_change,
        .data = data,
        .report = g_string_new(NULL),
    };
    const HealthScripts *scripts = conf_health_scripts(conf);
    for (size_t i = 0; i < scripts->count; i++) {
        add_runner(checker, &scripts->each[i]);
    }
    return checker;
}

void health_checker_free(HealthChecker *checker)
{
    for (Runner *runner = checker->runners; runner < checker->runners + checker->count; runner++) {
        command_cancel(runner->command);
        timer_free(runner->timer);
        g_strfreev(runner->argv);
        g_free(runner->complaint);
    }
    g_string_free(checker->report, TRUE);
    g_free(checker);
}

bool health_checker_is_ready(const HealthChecker *checker)
{
    for (size_t i = 0; checker->holds_start && i < checker->count; i++) {
        if (checker->runners[i].end_time == 0) {
            return false;
        }
    }
    return true;
}

Health health_checker_add(HealthChecker *checker, Health others)
{
    Health health = others;
    GString *report = g_string_assign(checker->report, others.report);
    for (Runner *runner = checker->runners; runner < checker->runners + checker->count; runner++) {
        health.time = MAX(health.time, runner->end_time);
        if (runner->complaint != NULL) {
            health.healthy = false;
            g_string_append_printf(report, "%s%s", report->len > 0 ? "; " : "", runner->complaint);
        }
    }
    health.report = report->str;
    return health;
}
