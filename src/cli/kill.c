/* `weft kill`. */
#include "cli/app_ids.h"
#include "cli/message.h"
#include "cli/print.h"
#include "cli/report.h"
#include "cli/subcommand.h"

/* Says what it did, or else adds that to `results`. */
static bool kill_app(Remote *remote, const char *text, json_t *results, GError **error)
{
    AppId app;
    g_autoptr(Arena) arena = arena_new();
    const Pb__AppReport *report =
        app_find(remote, text, &app, error) ? remote_app_report(remote, arena, app, error) : NULL;
    if (report == NULL) {
        return false;
    }
    bool had_ended = report_app_is_over(report);
    if (!had_ended && !remote_kill(remote, app, NULL, error)) {
        return false;
    }
    if (results != NULL) {
        json_array_append_new(
            results, json_pack("{sssb}", "id", app_id_text(app).text, "killed", !had_ended));
    } else if (had_ended) {
        print_line("%s had already ended: %s", app_id_text(app).text, report_app_outcome(report));
    } else {
        print_line("killed %s", app_id_text(app).text);
    }
    return true;
}

static int run(const Arguments *arguments, GError **error)
{
    const char *const *apps = arguments_operands(arguments);
    if (*apps == NULL) {
        g_set_error(error, USAGE_ERROR, 0,
                    "name an application to kill, from those in `weft apps`");
        return EXIT_USAGE;
    }
    g_autoptr(Remote) remote = remote_open(arguments, error);
    if (remote == NULL) {
        return EXIT_FAILED;
    }
    json_auto_t *results = arguments_flag(arguments, "json") ? json_array() : NULL;
    int status = EXIT_OK;
    for (; *apps != NULL; apps++) {
        g_autoptr(GError) failure = NULL;
        if (!kill_app(remote, *apps, results, &failure)) {
            message_print("%s", failure->message);
            status = MAX(status, failure->domain == USAGE_ERROR ? EXIT_USAGE : EXIT_FAILED);
        }
    }
    if (results != NULL) {
        json_auto_t *document = json_pack("{sO}", "apps", results);
        print_json(document);
    }
    return status;
}

const Subcommand SUBCOMMAND_KILL = {
    .name = "kill",
    .summary = "kill applications",
    .operands = "APP...",
    .details = "Kills each application, and returns once they have ended.\n" APP_HELP,
    .options = (const Option[]){OPTION_JSON, OPTION_CONFIG, {0}},
    .run = run,
};
