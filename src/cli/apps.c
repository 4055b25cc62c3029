/* `weft apps`: the applications, as a table or as JSON. */
#include "cli/message.h"
#include "cli/remote.h"
#include "cli/report.h"
#include "cli/subcommand.h"
#include "cli/table.h"
#include "cli/units.h"
#include "http/writer.h"
#include "os/clock.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <stdio.h>

static AppId id_of(const Pb__AppReport *app)
{
    AppId id;
    return app_id_from_proto(app->id, &id, NULL) ? id : (AppId){0};
}

static int compare_apps(const void *a, const void *b)
{
    return app_id_compare(id_of(*(Pb__AppReport *const *)a), id_of(*(Pb__AppReport *const *)b));
}

static int containers_of(const Pb__AppReport *app)
{
    return app->usage != NULL ? MAX(app->usage->used_containers, 0) : 0;
}

static Resource use_of(const Pb__AppReport *app)
{
    return report_resource(app->usage != NULL ? app->usage->used : NULL);
}

static int64_t elapsed_ms(const Pb__AppReport *app)
{
    int64_t end = app->finish_time > 0 ? app->finish_time : clock_wall_ms();
    return app->start_time > 0 ? end - app->start_time : 0;
}

static void print_table(const Pb__AppsReply *reply)
{
    static const Column COLUMNS[] = {
        {"ID", false},        {"STATE", false}, {"USER", false}, {"QUEUE", false}, {"DONE", true},
        {"CONTAINERS", true}, {"MEMORY", true}, {"TIME", true},  {"NAME", false},  {0},
    };
    g_autoptr(Table) table = table_new(COLUMNS);
    for (size_t i = 0; i < reply->n_apps; i++) {
        const Pb__AppReport *app = reply->apps[i];
        table_add(table, app_id_text(id_of(app)).text);
        table_add(table, report_app_outcome(app));
        table_add(table, app->user);
        table_add(table, app->queue);
        table_addf(table, "%.0f%%", 100 * app->progress);
        table_addf(table, "%d", containers_of(app));
        table_add(table, memory_text(use_of(app).amount[RESOURCE_MEMORY]).text);
        table_add(table, duration_text(elapsed_ms(app)).text);
        table_add(table, app->name);
    }
    g_autofree char *text = table_text(table);
    fputs(text, stdout);
}

/* The members are named as in Hadoop's REST API. */
static void write_app(Writer *writer, const Pb__AppReport *app)
{
    Resource use = use_of(app);
    writer_object(writer, NULL);
    writer_string(writer, "id", app_id_text(id_of(app)).text);
    writer_string(writer, "name", proto_text(app->name));
    writer_string(writer, "applicationType", proto_text(app->type));
    writer_string(writer, "user", proto_text(app->user));
    writer_string(writer, "queue", proto_text(app->queue));
    writer_string(writer, "state", report_app_state(app));
    writer_string(writer, "finalStatus", report_final_status(app));
    writer_float(writer, "progress", 100 * app->progress);
    writer_int(writer, "runningContainers", containers_of(app));
    writer_int(writer, "allocatedMB", use.amount[RESOURCE_MEMORY]);
    writer_int(writer, "allocatedVCores", use.amount[RESOURCE_VCORES]);
    writer_int(writer, "startedTime", app->start_time);
    writer_int(writer, "finishedTime", app->finish_time);
    writer_string(writer, "trackingUrl", proto_text(app->tracking_url));
    writer_string(writer, "diagnostics", report_diagnostics(app));
    writer_end(writer);
}

static void print_json(const Pb__AppsReply *reply)
{
    g_autoptr(Writer) writer = writer_new(FORMAT_JSON);
    writer_bare_document(writer, "apps");
    writer_array(writer, "apps");
    for (size_t i = 0; i < reply->n_apps; i++) {
        write_app(writer, reply->apps[i]);
    }
    writer_finish(writer);
    puts(writer_output(writer)->str);
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Remote) remote = remote_open(arguments, error);
    if (remote == NULL) {
        return STATUS_FAILED;
    }
    g_autoptr(Arena) arena = arena_new();
    Pb__AppsRequest *request = proto_new(arena, apps_request);
    bool all = arguments_flag(arguments, "all");
    for (int state = PB__APP_STATE__APP_NEW; !all && state <= PB__APP_STATE__APP_RUNNING; state++) {
        proto_append(arena, request, states, state);
    }
    Pb__AppsReply *reply = remote_call(remote, arena, "getApplications", request, error);
    if (reply == NULL) {
        return STATUS_FAILED;
    }
    if (reply->n_apps > 0) {
        qsort(reply->apps, reply->n_apps, sizeof *reply->apps, compare_apps);
    }
    if (arguments_flag(arguments, "json")) {
        print_json(reply);
    } else if (reply->n_apps > 0) {
        print_table(reply);
    } else {
        message_print(all ? "there are no applications"
                          : "no application is waiting or running; --all lists those that ended");
    }
    return STATUS_OK;
}

const Subcommand SUBCOMMAND_APPS = {
    .name = "apps",
    .summary = "list applications",
    .details = "Lists the applications that are waiting or running, the oldest first.",
    .options =
        (const Option[]){
            {"all", 'a', NULL, "list those that have ended too"}, OPTION_JSON, OPTION_CONFIG, {0}},
    .run = run,
};
