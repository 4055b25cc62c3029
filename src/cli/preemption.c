/* `weft preemption`: the plans in progress, or under observe_only what they would be. */
#include "cli/members.h"
#include "cli/print.h"
#include "cli/rest.h"
#include "cli/subcommand.h"
#include "cli/table.h"
#include "cli/units.h"

#include <inttypes.h>
#include <stdio.h>

static void add_size(Table *table, const json_t *owner)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (owner != NULL) {
        append_json_size(text, json_object_get(owner, "size"));
    }
    table_add(table, text->str);
}

/* `victim` is NULL for a plan whose room comes from another's victims. */
static void add_row(Table *table, const json_t *plan, const json_t *victim)
{
    bool is_timed = json_object_get(plan, "remainingMillis") != NULL;
    table_add(table, is_timed ? duration_text(member_int(plan, "remainingMillis")).text : NULL);
    table_add(table, member_text(plan, "node"));
    table_addf(table, "%s%s", member_text(victim, "container"),
               member_is_true(victim, "master") ? " (master)" : "");
    table_add(table, member_text(victim, "queue"));
    add_size(table, victim);
    table_add(table, member_text(plan, "application"));
    table_add(table, member_text(plan, "queue"));
    table_add(table, member_text(plan, "rule"));
}

static void print_plans(const json_t *plans)
{
    static const Column COLUMNS[] = {{"IN", true},     {"NODE", false}, {"VICTIM", false},
                                     {"QUEUE", false}, {"SIZE", false}, {"FOR", false},
                                     {"QUEUE", false}, {"RULE", false}, {0}};
    g_autoptr(Table) table = table_new(COLUMNS);
    for (size_t i = 0; i < json_array_size(plans); i++) {
        const json_t *plan = json_array_get(plans, i);
        const json_t *victims = json_object_get(plan, "victims");
        for (size_t k = 0; k < MAX(json_array_size(victims), 1); k++) {
            add_row(table, plan, json_array_get(victims, k));
        }
    }
    table_print("\n", table);
}

static void print_report(const json_t *report)
{
    const json_t *plans = json_object_get(report, "plans");
    int64_t total = member_int(report, "planCount");
    int64_t killed = member_int(report, "containersPreempted");
    if (!member_is_true(report, "enabled")) {
        print_line("Preemption is off: see %s.", member_text(report, "setting"));
    } else if (member_is_true(report, "observeOnly")) {
        printf("Preemption only observes (observe_only). It would make room for %" PRId64
               " container%s now.\n",
               total, plural(total));
    } else {
        printf("Preemption is making room for %" PRId64 " container%s, and has killed %" PRId64
               " since the start.\n",
               total, plural(total), killed);
    }
    int64_t shown = (int64_t)json_array_size(plans);
    if (shown > 0) {
        print_plans(plans);
    }
    if (shown < total) {
        printf("\n%" PRId64 " of the plans are not shown.\n", total - shown);
    }
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Remote) remote = remote_open(arguments, error);
    json_auto_t *reply = remote != NULL ? rest_get(remote, "weft/preemption", error) : NULL;
    if (reply == NULL) {
        if (remote != NULL && error_code(*error) == ERROR_NOT_FOUND) {
            g_prefix_error(error, "only Weft's ResourceManager tells its plans: ");
        }
        return EXIT_FAILED;
    }
    const json_t *report = json_object_get(reply, "preemption");
    if (!json_is_object(report)) {
        g_set_error(error, WEFT_ERROR, ERROR_FAILED, "the ResourceManager sent no report");
        return EXIT_FAILED;
    }
    if (arguments_flag(arguments, "json")) {
        print_json(report);
    } else {
        print_report(report);
    }
    return EXIT_OK;
}

const Subcommand SUBCOMMAND_PREEMPTION = {
    .name = "preemption",
    .summary = "show which containers are to be preempted, and for whom",
    .details = "Lists each container that has been warned: when it is to be killed, which\n"
               "application gets its room, and by which rule. Under observe_only it lists what\n"
               "would be killed.",
    .options = (const Option[]){OPTION_JSON, OPTION_CONFIG, {0}},
    .run = run,
};
