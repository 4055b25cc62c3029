/* `weft check`: what the daemons would say of a configuration, with no daemon. */
#include "cli/subcommand.h"
#include "cli/units.h"
#include "queueconf/queueconf.h"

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
    return true;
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

static void print_findings(const Findings *findings)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < findings_count(findings); i++) {
        g_ptr_array_add(sorted, (gpointer)findings_at(findings, i));
    }
    g_ptr_array_sort(sorted, by_severity_and_place);
    for (guint i = 0; i < sorted->len; i++) {
        const Finding *finding = sorted->pdata[i];
        printf("%.*s%s: %s\n", (int)(finding->message - finding->text), finding->text,
               finding->severity == FINDING_ERROR ? "error" : "warning", finding->message);
    }
    size_t errors = findings_error_count(findings);
    size_t warnings = sorted->len - errors;
    printf("%zu error%s, %zu warning%s\n", errors, plural((int64_t)errors), warnings,
           plural((int64_t)warnings));
}

static int run(const Arguments *arguments, GError **error)
{
    Role roles = 0;
    const char *directory = conf_choose_directory(arguments_text(arguments, "config", NULL));
    if (!read_roles(arguments, &roles, error)) {
        return STATUS_USAGE;
    }
    if (directory == NULL) {
        g_set_error(error, USAGE_ERROR, 0, "name a directory with --config or $HADOOP_CONF_DIR");
        return STATUS_USAGE;
    }
    g_autoptr(Conf) conf = conf_examine(directory, roles);
    g_autoptr(Findings) findings = findings_new();
    findings_merge(findings, conf_findings(conf));
    g_autoptr(QueuePlan) plan =
        roles & ROLE_RESOURCEMANAGER ? queueconf_load(conf, findings, NULL) : NULL;
    print_findings(findings);
    return findings_error_count(findings) == 0 ? STATUS_OK : STATUS_FAILED;
}

const Subcommand SUBCOMMAND_CHECK = {
    .name = "check",
    .summary = "find the mistakes in a configuration",
    .operands = "[resourcemanager|nodemanager]",
    .details = "Reads a configuration as the daemons do, or as the one that is named does, and\n"
               "prints every error and warning with its file and line. It needs no cluster.\n"
               "The exit status is 1 if an error would stop a start or a refresh.",
    .options = (const Option[]){OPTION_CONFIG, {0}},
    .run = run,
};
