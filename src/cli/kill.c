/* `weft kill`. */
#include "cli/message.h"
#include "cli/remote.h"
#include "cli/report.h"
#include "cli/subcommand.h"

#include <stdio.h>

static bool kill_app(Remote *remote, const char *text, GError **error)
{
    AppId app;
    if (!remote_find_app(remote, text, &app, error)) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    const Pb__AppReport *report = remote_app_report(remote, arena, app, error);
    if (report == NULL) {
        return false;
    }
    if (report_app_is_over(report)) {
        printf("%s had already ended: %s\n", app_id_text(app).text, report_app_outcome(report));
        return true;
    }
    if (!remote_kill(remote, app, NULL, error)) {
        return false;
    }
    printf("killed %s\n", app_id_text(app).text);
    return true;
}

static int run(const Arguments *arguments, GError **error)
{
    const char *const *apps = arguments_operands(arguments);
    if (*apps == NULL) {
        g_set_error(error, USAGE_ERROR, 0, "name an application to kill");
        return STATUS_USAGE;
    }
    g_autoptr(Remote) remote = remote_open(arguments, error);
    if (remote == NULL) {
        return STATUS_FAILED;
    }
    int status = STATUS_OK;
    for (; *apps != NULL; apps++) {
        g_autoptr(GError) failure = NULL;
        if (!kill_app(remote, *apps, &failure)) {
            message_print("%s", failure->message);
            status = MAX(status, failure->domain == USAGE_ERROR ? STATUS_USAGE : STATUS_FAILED);
        }
    }
    return status;
}

const Subcommand SUBCOMMAND_KILL = {
    .name = "kill",
    .summary = "kill applications",
    .operands = "APP...",
    .details = "Kills each application. APP is an id, such as application_1700000000000_0007, or\n"
               "just its last number, 7.",
    .options = (const Option[]){OPTION_CONFIG, {0}},
    .run = run,
};
