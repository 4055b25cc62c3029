/* `weft status`: one application at a glance. */
#include "cli/app_ids.h"
#include "cli/message.h"
#include "cli/print.h"
#include "cli/report.h"
#include "cli/status/dossier.h"
#include "cli/subcommand.h"
#include "cli/waits.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <stdlib.h>
#include <string.h>

static int compare_attempts(const void *a, const void *b)
{
    return strverscmp(report_attempt_text((*(Pb__AttemptReport *const *)a)->id).text,
                      report_attempt_text((*(Pb__AttemptReport *const *)b)->id).text);
}

static int compare_containers(const void *a, const void *b)
{
    return strverscmp(report_container_text((*(Pb__ContainerReport *const *)a)->id).text,
                      report_container_text((*(Pb__ContainerReport *const *)b)->id).text);
}

/* A part that cannot be had is no reason to withhold the rest. Returns whether all is well. */
static bool tell_of_gap(const char *part, const GError *error)
{
    if (error != NULL) {
        message_print("cannot learn %s: %s", part, error->message);
    }
    return error == NULL;
}

static bool add_attempts(Remote *remote, Arena *arena, Dossier *dossier)
{
    Pb__AppRequest *request = proto_new(arena, app_request);
    request->app = dossier->app->id;
    g_autoptr(GError) error = NULL;
    Pb__AttemptsReply *reply =
        remote_call(remote, arena, "getApplicationAttempts", request, &error);
    if (reply != NULL && reply->n_attempts > 0) {
        qsort(reply->attempts, reply->n_attempts, sizeof *reply->attempts, compare_attempts);
        dossier->attempts = reply;
    }
    return tell_of_gap("its attempts", error);
}

static bool add_containers(Remote *remote, Arena *arena, Dossier *dossier)
{
    const Pb__AttemptsReply *attempts = dossier->attempts;
    if (attempts->n_attempts == 0) {
        return true;
    }
    Pb__AttemptRequest *request = proto_new(arena, attempt_request);
    request->attempt = attempts->attempts[attempts->n_attempts - 1]->id;
    g_autoptr(GError) error = NULL;
    Pb__ContainersReply *reply = remote_call(remote, arena, "getContainers", request, &error);
    if (reply != NULL && reply->n_containers > 0) {
        qsort(reply->containers, reply->n_containers, sizeof *reply->containers,
              compare_containers);
        dossier->containers = reply;
    }
    return tell_of_gap("its containers", error);
}

static bool add_reasons(Remote *remote, Dossier *dossier)
{
    g_autoptr(GError) error = NULL;
    dossier->reasons = waits_fetch(remote, report_app_id(dossier->app), &error);
    return tell_of_gap("what it waits for", error);
}

/* Returns whether the dossier is whole. */
static bool add_details(Remote *remote, Arena *arena, Dossier *dossier)
{
    if (report_app_is_hidden(dossier->app)) {
        message_print("%s may not view this application, so little of it is shown\n"
                      "Its owner, %s, can add you to its view ACL.",
                      client_user(), proto_text(dossier->app->user));
        return false;
    }
    bool is_whole = add_attempts(remote, arena, dossier);
    if (!report_app_is_over(dossier->app)) {
        is_whole &= add_containers(remote, arena, dossier);
        is_whole &= add_reasons(remote, dossier);
    }
    return is_whole;
}

static int run(const Arguments *arguments, GError **error)
{
    AppId id;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Remote) remote = app_open(arguments, &id, error);
    const Pb__AppReport *app = remote != NULL ? remote_app_report(remote, arena, id, error) : NULL;
    if (app == NULL) {
        return EXIT_FAILED;
    }
    HostPort web = rest_address(remote);
    Dossier dossier = {
        .app = app,
        .attempts = proto_new(arena, attempts_reply),
        .containers = proto_new(arena, containers_reply),
        .typed_id = arguments_operands(arguments)[0],
        .page_url = arena_printf(arena, "%s://%s/cluster/app/%s", http_agent_scheme(remote->web),
                                 host_port_text(&web).text, app_id_text(id).text),
    };
    bool is_whole = add_details(remote, arena, &dossier);
    if (arguments_flag(arguments, "json")) {
        json_auto_t *document = dossier_json(&dossier);
        print_json(document);
    } else {
        dossier_print(&dossier, arguments_flag(arguments, "all"));
    }
    json_decref(dossier.reasons);
    return is_whole ? EXIT_OK : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_STATUS = {
    .name = "status",
    .summary = "show one application, and why it waits or failed",
    .operands = "APP",
    .details = "Says why the application waits or failed. Then it shows its times, resources,\n"
               "attempts and containers, and where its logs and its UI are.\n" APP_HELP,
    .options = (const Option[]){{"all", 'a', NULL, "list every container, not only the first 10"},
                                OPTION_JSON,
                                OPTION_CONFIG,
                                {0}},
    .run = run,
};
