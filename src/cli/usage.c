/* `weft usage`: resource-hours by user and by queue. */
#include "cli/app_list.h"
#include "cli/members.h"
#include "cli/print.h"
#include "cli/rest.h"
#include "cli/subcommand.h"
#include "cli/units.h"
#include "cli/usage/ledger.h"
#include "os/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void add_account(Table *table, const Account *account, const Account *total, Tone tone)
{
    table_add_toned(table, tone, account->name);
    table_addf(table, "%" PRId64, account->apps);
    table_add(table, hours_text(account->memory / 1024).text);
    table_addf(table, "%.0f%%", total->memory > 0 ? 100 * account->memory / total->memory : 0);
    table_add(table, hours_text(account->vcores).text);
    if (total->gpus > 0) {
        table_add(table, hours_text(account->gpus).text);
    }
}

static void print_accounts(const char *heading, GHashTable *accounts, const Account *total)
{
    const Column columns[] = {
        {heading, false},
        {"APPS", true},
        {"GB-HOURS", true},
        {"SHARE", true},
        {"VCORE-HOURS", true},
        {total->gpus > 0 ? "GPU-HOURS" : NULL, true},
        {0},
    };
    g_autoptr(Table) table = table_new(columns);
    g_autoptr(GList) ranking = ledger_ranking(accounts);
    for (const GList *each = ranking; each != NULL; each = each->next) {
        add_account(table, each->data, total, TONE_PLAIN);
    }
    if (g_hash_table_size(accounts) > 1) {
        add_account(table, total, total, TONE_STRONG);
    }
    table_print("\n", table);
}

static void print_caveats(const Ledger *ledger, Recall recall)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (ledger->since < recall.complete_since && recall.unknown > 0) {
        g_string_append_printf(
            text,
            "Use before %s may be missing: the ResourceManager has forgotten %" PRId64
            " application%s, unless their ids were never used. It keeps as many as %s.\n",
            time_text(recall.complete_since).text, recall.unknown, plural(recall.unknown),
            setting_name(SETTING_MAX_COMPLETED_APPS));
    } else if (ledger->since < recall.complete_since) {
        g_string_append_printf(
            text, "Use before %s may be missing: the ResourceManager's memory begins then.\n",
            time_text(recall.complete_since).text);
    }
    if (ledger->hidden > 0) {
        g_string_append_printf(text, "Left out: %" PRId64 " application%s that %s may not view.\n",
                               ledger->hidden, plural(ledger->hidden), client_user());
    }
    if (ledger->prorated > 0) {
        g_string_append_printf(
            text,
            "Estimated: %" PRId64
            " application%s ran partly outside the period, and counted by time.\n",
            ledger->prorated, plural(ledger->prorated));
    }
    if (text->len > 0) {
        putchar('\n');
        print_lines("", text->str);
    }
}

static void print_ledger(const Ledger *ledger, Recall recall)
{
    printf("%s held%s%s until %s.\n",
           ledger->total.apps > 0 ? "What applications" : "Nothing is known to have been",
           ledger->since > 0 ? " from " : "",
           ledger->since > 0 ? time_text(ledger->since).text : "", time_text(ledger->until).text);
    if (ledger->total.apps > 0) {
        print_accounts("USER", ledger->users, &ledger->total);
        print_accounts("QUEUE", ledger->queues, &ledger->total);
    }
    print_caveats(ledger, recall);
}

static json_t *account_json(const Account *account)
{
    return json_pack("{so sI sI sI sI}", "name", json_text(account->name), "apps",
                     (json_int_t)account->apps, "memorySeconds", llround(account->memory),
                     "vcoreSeconds", llround(account->vcores), "gpuSeconds",
                     llround(account->gpus));
}

static json_t *accounts_json(GHashTable *accounts)
{
    json_t *list = json_array();
    g_autoptr(GList) ranking = ledger_ranking(accounts);
    for (const GList *each = ranking; each != NULL; each = each->next) {
        json_array_append_new(list, account_json(each->data));
    }
    return list;
}

static void print_ledger_json(const Ledger *ledger, Recall recall)
{
    json_auto_t *document = json_pack(
        "{sI sI so so so sI sI sI sI}", "since", (json_int_t)ledger->since, "until",
        (json_int_t)ledger->until, "users", accounts_json(ledger->users), "queues",
        accounts_json(ledger->queues), "total", account_json(&ledger->total), "completeSince",
        (json_int_t)recall.complete_since, "unknownApps", (json_int_t)recall.unknown, "hiddenApps",
        (json_int_t)ledger->hidden, "proratedApps", (json_int_t)ledger->prorated);
    print_json(document);
}

static bool report(Remote *remote, const AppChoice *choice, Ledger *ledger, bool as_json,
                   GError **error)
{
    /* Counted before the listing, so that an application that comes between is not missed there. */
    json_auto_t *metrics = rest_get(remote, "cluster/metrics", error);
    json_auto_t *info = metrics != NULL ? rest_get(remote, "cluster/info", error) : NULL;
    g_autoptr(Arena) arena = arena_new();
    const Pb__AppsReply *all = info != NULL ? remote_list_apps(remote, arena, true, error) : NULL;
    if (all == NULL) {
        return false;
    }
    for (size_t i = 0; i < all->n_apps; i++) {
        if (app_choice_admits(choice, all->apps[i])) {
            ledger_add(ledger, all->apps[i]);
        }
    }
    Recall recall = ledger_recall(
        all, member_int(json_object_get(info, "clusterInfo"), "startedOn"),
        member_int(json_object_get(metrics, "clusterMetrics"), "appsSubmitted"), ledger->now);
    (as_json ? print_ledger_json : print_ledger)(ledger, recall);
    return true;
}

static int run(const Arguments *arguments, GError **error)
{
    int64_t since = 0;
    int64_t until = INT64_MAX;
    g_autoptr(AppChoice) choice = app_choice_read(arguments, error);
    if (choice == NULL || !arguments_time(arguments, "since", &since, error) ||
        !arguments_time(arguments, "until", &until, error)) {
        return EXIT_USAGE;
    }
    int64_t now = clock_wall_ms();
    if (since >= MIN(until, now)) {
        g_set_error(error, USAGE_ERROR, 0, "--since must be in the past, and before --until");
        return EXIT_USAGE;
    }
    g_autoptr(Ledger) ledger = ledger_new(since, MIN(until, now), now);
    g_autoptr(Remote) remote = remote_open(arguments, error);
    return remote != NULL &&
                   report(remote, choice, ledger, arguments_flag(arguments, "json"), error)
               ? EXIT_OK
               : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_USAGE = {
    .name = "usage",
    .summary = "sum the resource-hours of each user and queue",
    .details = "Sums the memory, vcores and GPUs that containers have held, busy or not. It\n"
               "counts the applications that the ResourceManager remembers, and says if that may\n"
               "not be all. TIME is how long ago, as in 90m or 7d, or 2026-03-01 [14:30].",
    .options =
        (const Option[]){
            {"since", 0, "TIME", "the start of the period (as early as is known)"},
            {"until", 0, "TIME", "its end (now)"},
            OPTIONS_OF_APP_CHOICE,
            OPTION_JSON,
            OPTION_CONFIG,
            {0},
        },
    .run = run,
};
