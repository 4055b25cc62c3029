/* `weft simulate`: plays a workload through the scheduler, under one configuration or two. */
#include "cli/message.h"
#include "cli/node_batches.h"
#include "cli/simulate/comparison.h"
#include "cli/simulate/output.h"
#include "cli/subcommand.h"
#include "cli/units.h"
#include "conf/file.h"
#include "core/bom.h"
#include "os/clock.h"
#include "queueconf/queueconf.h"
#include "sim/quantities.h"
#include "sim/sim.h"
#include "sim/sls.h"
#include "sim/typed.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 1024 * 1024 * 1024,
    FIRST_PROGRESS_US = 1000000,
    PROGRESS_INTERVAL_US = 200000,
    STUCK_APPS_SHOWN = 5,
};

/* What the command has of each configuration. */
typedef struct {
    size_t count;
    Run runs[MAX_RUNS];
    Conf *confs[MAX_RUNS];
    Outcome *outcomes[MAX_RUNS];
} Study;

static void study_clear(Study *study)
{
    for (size_t i = 0; i < MAX_RUNS; i++) {
        g_clear_pointer(&study->confs[i], conf_unref);
        g_clear_pointer(&study->outcomes[i], outcome_free);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Study, study_clear)

/* ---- Input ---- */

static bool read_options(const Arguments *arguments, SimOptions *options, GError **error)
{
    int seed = 1;
    if (!arguments_number(arguments, "seed", 0, INT32_MAX, &seed, error)) {
        return false;
    }
    options->seed = (uint64_t)seed;
    const char *until = arguments_text(arguments, "until", NULL);
    if (until != NULL &&
        (!quantity_time(until, &options->until_ms, NULL) || options->until_ms == 0)) {
        return fail_usage(error, "--until takes a time such as 90s, 1h30m or 2d, not \"%s\"",
                          until);
    }
    return arguments_operands(arguments)[0] != NULL || fail_usage(error, "name a workload's file");
}

/* The queues are read too, so that a mistake in the second does not wait for the first run. */
static bool load_configurations(const Arguments *arguments, Study *study, GError **error)
{
    g_autoptr(GPtrArray) named = arguments_all(arguments, "config");
    if (named->len > MAX_RUNS) {
        return fail_usage(error, "at most two configurations can be compared");
    }
    study->count = MAX(named->len, 1);
    for (size_t i = 0; i < study->count; i++) {
        const char *directory = conf_choose_directory(i < named->len ? named->pdata[i] : NULL);
        study->runs[i].name = directory != NULL ? directory : "defaults";
        Conf *conf = study->confs[i] = conf_load(directory, ROLE_RESOURCEMANAGER, error);
        g_autoptr(QueuePlan) plan = conf != NULL ? queueconf_load(conf, NULL, error) : NULL;
        if (plan == NULL) {
            return false;
        }
    }
    return true;
}

static bool add_batch(Workload *workload, const NodeBatch *batch, const ResourceTypes *types,
                      GError **error)
{
    Resource size = {0};
    for (int type = 0; type < types->count; type++) {
        if (batch->size.amount[type] != 0) {
            int place = workload_resource_type(workload, types->type[type].name, error);
            if (place < 0) {
                return false;
            }
            size.amount[place] = batch->size.amount[type];
        }
    }
    return workload_add_nodes(workload, &(NodeGroup){.count = batch->count, .size = &size}, error);
}

static bool add_option_nodes(const Arguments *arguments, const Conf *conf, Workload *workload,
                             GError **error)
{
    g_autoptr(GPtrArray) descriptions = arguments_all(arguments, "nodes");
    g_autoptr(GArray) batches = node_batches_parse(descriptions, conf, error);
    bool is_added = batches != NULL;
    for (guint i = 0; is_added && i < batches->len; i++) {
        is_added = add_batch(workload, &g_array_index(batches, NodeBatch, i),
                             conf_resource_types(conf), error);
    }
    return is_added;
}

static bool is_json(const char *text)
{
    text += bom_length(text);
    text += strspn(text, " \t\r\n");
    return *text == '{' || *text == '[';
}

static bool read_file(const char *path, Workload *workload, SlsReader *sls, GError **error)
{
    g_autoptr(GString) text = file_read_whole(path, MAX_FILE_BYTES, error);
    if (text == NULL) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    return is_json(text->str) ? sls_read(sls, path, text->str, text->len, error)
                              : typed_read(workload, path, text->str, text->len, error);
}

static bool read_workload(const Arguments *arguments, const Conf *conf, Workload *workload,
                          GError **error)
{
    g_autoptr(SlsReader) sls = sls_reader_new(workload, conf);
    for (const char *const *path = arguments_operands(arguments); *path != NULL; path++) {
        if (!read_file(*path, workload, sls, error)) {
            return false;
        }
    }
    if (!add_option_nodes(arguments, conf, workload, error) || !sls_finish(sls, error)) {
        return false;
    }
    if (workload->app_count == 0) {
        return fail(error, ERROR_INVALID, "the workload has no application");
    }
    return workload->node_count > 0 ||
           fail(error, ERROR_INVALID,
                "the workload has no nodes: add a line such as `nodes 20 size=64G,16`, or "
                "--nodes 20x64G,16");
}

/* ---- Playing ---- */

typedef struct {
    const char *prefix;
    int64_t due_us;
    int width; /* of what is on the line */
} Meter;

static void show_progress(void *context, const SimProgress *progress)
{
    Meter *meter = context;
    int64_t now_us = clock_monotonic_us();
    if (now_us < meter->due_us) {
        return;
    }
    meter->due_us = now_us + PROGRESS_INTERVAL_US;
    g_autofree char *line =
        g_strdup_printf("%s%s played, %d of %d applications ended, %" PRId64 " containers",
                        meter->prefix, duration_text(progress->now_ms).text, progress->apps_ended,
                        progress->app_count, progress->containers);
    meter->width = MAX(meter->width, (int)strlen(line));
    fprintf(stderr, "\r%-*s", meter->width, line);
}

static bool play(Study *study, size_t index, const Workload *workload, SimOptions options,
                 GError **error)
{
    static const char *const PREFIXES[MAX_RUNS] = {"1/2: ", "2/2: "};
    Meter meter = {
        .prefix = study->count > 1 ? PREFIXES[index] : "",
        .due_us = clock_monotonic_us() + FIRST_PROGRESS_US,
    };
    options.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    options.context = &meter;
    Run *run = &study->runs[index];
    run->outcome = study->outcomes[index] = sim_run(study->confs[index], workload, &options, error);
    if (meter.width > 0) {
        fprintf(stderr, "\r%*s\r", meter.width, "");
    }
    if (run->outcome == NULL) {
        g_prefix_error(error, "%s: ", run->name);
    }
    return run->outcome != NULL;
}

/* ---- Output ---- */

/* Says why, and returns false, if the workload could never have finished. */
static bool check_ending(const Run *run)
{
    const Outcome *outcome = run->outcome;
    if (outcome->ending != ENDING_STUCK && outcome->ending != ENDING_THRASHING) {
        return true;
    }
    g_autoptr(GString) causes = g_string_new(NULL);
    g_autoptr(Arena) arena = arena_new();
    int unfinished = 0;
    for (const AppOutcome *app = outcome->apps; app < outcome->apps + outcome->app_count; app++) {
        if (app->fate == FATE_UNFINISHED && ++unfinished <= STUCK_APPS_SHOWN) {
            g_string_append_printf(causes, "\n%s, in %s: %s", app_title(app, arena), app->queue,
                                   app->cause);
        }
    }
    if (unfinished > STUCK_APPS_SHOWN) {
        g_string_append_printf(causes, "\nand %d more", unfinished - STUCK_APPS_SHOWN);
    }
    message_print("under %s, %d application%s can never finish: after %s, %s%s", run->name,
                  unfinished, plural(unfinished), duration_text(outcome->duration_ms).text,
                  outcome->ending == ENDING_STUCK ? "nothing more can be granted"
                                                  : "work is only preempted and started again",
                  causes->str);
    return false;
}

static bool write_page(const Study *study, const char *path, GError **error)
{
    g_autoptr(GString) page = output_html(study->runs, study->count);
    FILE *file = fopen(path, "we");
    if (file == NULL) {
        return fail_errno(error, "cannot write %s", path);
    }
    bool is_written = fwrite(page->str, 1, page->len, file) == page->len;
    return (fclose(file) == 0 && is_written) || fail_errno(error, "cannot write %s", path);
}

static bool report(const Arguments *arguments, const Study *study, GError **error)
{
    if (arguments_flag(arguments, "json")) {
        output_json(study->runs, study->count);
    } else {
        output_table(study->runs, study->count, arguments_flag(arguments, "apps"));
    }
    fflush(stdout);
    bool can_finish = true;
    for (size_t i = 0; i < study->count; i++) {
        can_finish &= check_ending(&study->runs[i]);
    }
    const char *page = arguments_text(arguments, "html", NULL);
    return (page == NULL || write_page(study, page, error)) && can_finish;
}

static int run(const Arguments *arguments, GError **error)
{
    g_auto(Study) study = {0};
    g_autoptr(Workload) workload = workload_new();
    SimOptions options = {0};
    bool is_played = read_options(arguments, &options, error) &&
                     load_configurations(arguments, &study, error) &&
                     read_workload(arguments, study.confs[0], workload, error);
    for (size_t i = 0; is_played && i < study.count; i++) {
        is_played = play(&study, i, workload, options, error);
    }
    return is_played && report(arguments, &study, error) ? EXIT_OK : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_SIMULATE = {
    .name = "simulate",
    .summary = "see what a configuration would do with a workload",
    .operands = "PATH...",
    .details = "Runs the ResourceManager's scheduler in virtual time, and reports waits by queue\n"
               "and reason, utilisation by partition, and work lost to preemption. It needs no\n"
               "cluster. Give --config twice to compare two configurations.\n\n"
               "The files hold nodes and applications: what `weft trace` has saved, JSON of\n"
               "Hadoop's Scheduler Load Simulator, or lines like these:\n\n"
               "  nodes 20 size=64G,16\n"
               "  app etl queue=default copies=50 every=1m\n"
               "    tasks 100 size=4G time=30s..90s\n"
               "    then 10 size=8G time=5m\n\n"
               "NODES is COUNTxMEMORY[,VCORES][,TYPE=AMOUNT]..., as in 20x64G,16,gpu=2.\n"
               "The exit status is 1 if the workload can never finish.",
    .options =
        (const Option[]){
            {"config", 'c', "DIR", "a configuration to play it under ($HADOOP_CONF_DIR)"},
            {"nodes", 'n', "NODES", "add these nodes to those of the files"},
            {"seed", 0, "NUMBER", "for what is drawn from ranges and rates (1)"},
            {"until", 0, "DURATION", "stop after this much virtual time, as in 8h"},
            {"apps", 0, NULL, "also list each application"},
            {"html", 0, "PATH", "also write a page with plots"},
            OPTION_JSON,
            {0}},
    .run = run,
};
