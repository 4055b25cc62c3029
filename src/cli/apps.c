/* `weft apps`: the applications, as a table or as JSON. */
#include "cli/app_list.h"
#include "cli/message.h"
#include "cli/print.h"
#include "cli/report.h"
#include "cli/subcommand.h"

#include <stdlib.h>

typedef struct {
    const AppChoice *choice;
    bool with_ended;
    int64_t since; /* 0 for ever */
    int limit;
} Wanted;

static bool is_wanted(const Wanted *wanted, const Pb__AppReport *app)
{
    bool is_timely =
        !report_app_is_over(app) || (wanted->with_ended && app->finish_time >= wanted->since);
    return is_timely && app_choice_admits(wanted->choice, app);
}

static void narrow(Pb__AppsReply *reply, const Wanted *wanted)
{
    size_t kept = 0;
    for (size_t i = 0; i < reply->n_apps; i++) {
        if (is_wanted(wanted, reply->apps[i])) {
            reply->apps[kept++] = reply->apps[i];
        }
    }
    reply->n_apps = MIN(kept, (size_t)wanted->limit);
    if (kept > reply->n_apps) {
        reply->apps += kept - reply->n_apps;
    }
}

static void print_as_json(const Pb__AppsReply *reply)
{
    json_auto_t *document = json_pack("{so}", "apps", report_apps_json(reply->apps, reply->n_apps));
    g_autofree char *text = json_dumps(document, JSON_ONE_LINE);
    print_json_text(text);
}

static void tell_of_none(const Wanted *wanted)
{
    if (app_choice_is_narrow(wanted->choice) || wanted->since > 0) {
        message_print("no application fits the options%s",
                      wanted->with_ended ? "" : "; --all looks at those that ended too");
    } else if (wanted->with_ended) {
        message_print("there are no applications; try `weft run -- echo hello`");
    } else {
        message_print("no application is waiting or running; --all lists those that ended");
    }
}

static bool list(Remote *remote, const Arguments *arguments, const Wanted *wanted, GError **error)
{
    bool as_json = arguments_flag(arguments, "json");
    bool shortens = !as_json && terminal_is_output() && !arguments_flag(arguments, "whole-ids");
    g_autoptr(Arena) arena = arena_new();
    Pb__AppsReply *reply = shortens && !wanted->with_ended
                               ? remote_list_most_apps(remote, arena, &shortens, error)
                               : remote_list_apps(remote, arena, wanted->with_ended, error);
    if (reply == NULL) {
        return false;
    }
    g_autoptr(KnownIds) known = known_ids_new();
    known_ids_add_listed(known, reply);
    narrow(reply, wanted);
    if (as_json) {
        print_as_json(reply);
    } else if (reply->n_apps > 0) {
        g_autoptr(Table) table = app_table_new(reply->apps, reply->n_apps, shortens ? known : NULL);
        table_print("", table);
    } else {
        tell_of_none(wanted);
    }
    return true;
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(AppChoice) choice = app_choice_read(arguments, error);
    Wanted wanted = {.choice = choice, .limit = INT32_MAX};
    if (choice == NULL || !arguments_time(arguments, "since", &wanted.since, error) ||
        !arguments_number(arguments, "limit", 1, INT32_MAX, &wanted.limit, error)) {
        return EXIT_USAGE;
    }
    wanted.with_ended = arguments_flag(arguments, "all") || arguments_flag(arguments, "since") ||
                        choice->states->len > 0;
    g_autoptr(Remote) remote = remote_open(arguments, error);
    return remote != NULL && list(remote, arguments, &wanted, error) ? EXIT_OK : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_APPS = {
    .name = "apps",
    .summary = "list applications",
    .details = "Lists the applications that are waiting or running, the oldest first. --state\n"
               "and --since look at those that have ended too. A terminal gets short ids.\n"
               "\n"
               "  weft apps --user ann --queue etl\n"
               "  weft apps --state failed,killed --since 2h",
    .options =
        (const Option[]){
            {"all", 'a', NULL, "list those that have ended too"},
            {"state", 's', "STATE", "waiting, running, succeeded, failed, killed or ended"},
            OPTIONS_OF_APP_CHOICE,
            {"since", 0, "TIME", "only those that had not ended by then: 2h, 2026-03-01"},
            {"limit", 'n', "COUNT", "only the newest"},
            {"whole-ids", 0, NULL, "show whole ids on a terminal too"},
            OPTION_JSON,
            OPTION_CONFIG,
            {0},
        },
    .choices = (const Choices[]){{"STATE", APP_STATE_WORDS}, {0}},
    .run = run,
};
