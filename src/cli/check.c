/* `weft check`: what the daemons would say of a configuration, with no daemon. */
#include "cli/check/check.h"
#include "cli/check/forecast.h"
#include "cli/print.h"
#include "cli/subcommand.h"
#include "cli/units.h"

#include <stdio.h>

static bool read_roles(const Arguments *arguments, Role *roles, GError **error)
{
    *roles = 0;
    for (const char *const *name = arguments_operands(arguments); *name != NULL; name++) {
        if (g_str_equal(*name, "resourcemanager")) {
            *roles |= ROLE_RESOURCEMANAGER;
        } else if (g_str_equal(*name, "nodemanager")) {
            *roles |= ROLE_NODEMANAGER;
        } else {
            return fail_usage(error,
                              "\"%s\" is neither resourcemanager nor nodemanager; a directory goes "
                              "after --config",
                              *name);
        }
    }
    *roles = *roles != 0 ? *roles : ROLE_DAEMONS;
    return *roles & ROLE_RESOURCEMANAGER || !arguments_flag(arguments, "nodes") ||
           fail_usage(error, "--nodes shows queues, which only the resourcemanager has");
}

/* Errors come last, where a long list leaves them on the screen. */
static int by_severity_and_place(gconstpointer a, gconstpointer b)
{
    const Finding *first = *(const Finding *const *)a;
    const Finding *second = *(const Finding *const *)b;
    int order = (first->severity == FINDING_ERROR) - (second->severity == FINDING_ERROR);
    order = order != 0 ? order : g_strcmp0(first->origin.file, second->origin.file);
    return order != 0 ? order : first->origin.line - second->origin.line;
}

static GPtrArray *sort_findings(const Findings *findings)
{
    GPtrArray *sorted = g_ptr_array_new();
    for (size_t i = 0; i < findings_count(findings); i++) {
        g_ptr_array_add(sorted, (gpointer)findings_at(findings, i));
    }
    g_ptr_array_sort(sorted, by_severity_and_place);
    return sorted;
}

static const char *severity_word(const Finding *finding)
{
    return finding->severity == FINDING_ERROR ? "error" : "warning";
}

static void print_findings(const Findings *findings)
{
    g_autoptr(GPtrArray) sorted = sort_findings(findings);
    for (guint i = 0; i < sorted->len; i++) {
        const Finding *finding = sorted->pdata[i];
        g_autoptr(GString) line = g_string_new_len(finding->text, finding->message - finding->text);
        terminal_append(line, finding->severity == FINDING_ERROR ? TONE_BAD : TONE_WAITING,
                        severity_word(finding));
        printf("%s: %s\n", line->str, finding->message);
    }
    size_t errors = findings_error_count(findings);
    size_t warnings = sorted->len - errors;
    printf("%zu error%s, %zu warning%s\n", errors, plural((int64_t)errors), warnings,
           plural((int64_t)warnings));
}

static void print_as_json(const Findings *findings, Cluster *forecast)
{
    g_autoptr(GPtrArray) sorted = sort_findings(findings);
    json_t *list = json_array();
    for (guint i = 0; i < sorted->len; i++) {
        const Finding *finding = sorted->pdata[i];
        json_array_append_new(list, json_pack("{ss so si so}", "severity", severity_word(finding),
                                              "file", json_text(finding->origin.file), "line",
                                              finding->origin.line, "message",
                                              json_text(finding->message)));
    }
    json_auto_t *document = json_pack("{so so*}", "findings", list, "queues",
                                      forecast != NULL ? forecast_json(forecast) : NULL);
    print_json(document);
}

static int check(Conf *conf, Role roles, const Arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) descriptions = arguments_all(arguments, "nodes");
    g_autoptr(GArray) nodes = node_batches_parse(descriptions, conf, error);
    if (nodes == NULL) {
        return EXIT_USAGE;
    }
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(QueuePlan) plan = check_configuration(conf, roles, findings);
    bool is_sound = findings_error_count(findings) == 0;
    g_autoptr(Cluster) forecast = NULL;
    if (is_sound && nodes->len > 0) {
        forecast = forecast_new(conf, g_steal_pointer(&plan), nodes, error);
        is_sound = forecast != NULL;
    }
    if (arguments_flag(arguments, "json")) {
        print_as_json(findings, forecast);
    } else {
        print_findings(findings);
        if (forecast != NULL) {
            forecast_print(forecast);
        }
    }
    return is_sound ? EXIT_OK : EXIT_FAILED;
}

static int run(const Arguments *arguments, GError **error)
{
    Role roles = 0;
    if (!read_roles(arguments, &roles, error)) {
        return EXIT_USAGE;
    }
    const char *directory = conf_choose_directory(arguments_text(arguments, "config", NULL));
    if (directory == NULL) {
        g_set_error(error, USAGE_ERROR, 0, "name a directory with --config or $HADOOP_CONF_DIR");
        return EXIT_USAGE;
    }
    g_autoptr(Conf) conf = conf_examine(directory, roles);
    return check(conf, roles, arguments, error);
}

const Subcommand SUBCOMMAND_CHECK = {
    .name = "check",
    .summary = "find the mistakes in a configuration",
    .operands = "[resourcemanager|nodemanager]",
    .details = "Reads a configuration as the daemons do, or as the one that is named does, and\n"
               "prints every error and warning with its file and line. It needs no cluster.\n"
               "The exit status is 1 if an error would stop a start or a refresh.\n\n"
               "NODES is COUNTxMEMORY[,VCORES][,TYPE=AMOUNT]..., as in 20x64G,16,gpu=2.\n"
               "Repeat the option for nodes of several sizes.",
    .options = (const Option[]){{"nodes", 'n', "NODES",
                                 "also show what each queue would get of these nodes"},
                                OPTION_JSON,
                                OPTION_CONFIG,
                                {0}},
    .run = run,
};
