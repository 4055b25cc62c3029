/* `weft move`. */
#include "cli/app_ids.h"
#include "cli/print.h"
#include "cli/report.h"
#include "cli/subcommand.h"
#include "proto/build.h"
#include "proto/convert.h"

static bool ask_to_move(Remote *remote, Arena *arena, AppId app, const char *queue, GError **error)
{
    Pb__MoveRequest *request = proto_new(arena, move_request);
    request->app = app_id_to_proto(arena, app);
    request->queue = queue;
    g_autoptr(GError) cause = NULL;
    if (remote_call(remote, arena, "moveApplicationAcrossQueues", request, &cause) != NULL) {
        return true;
    }
    ErrorCode code = error_code(cause);
    bool has_advice = code == ERROR_DENIED || code == ERROR_UNREACHABLE;
    return fail(error, code, "cannot move %s to %s: %s%s", app_id_text(app).text, queue,
                cause->message,
                has_advice ? "" : "\n`weft queues` shows the queues and their limits.");
}

static bool move(Remote *remote, AppId app, const char *queue, bool as_json, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    IdText id = app_id_text(app);
    const Pb__AppReport *before = remote_app_report(remote, arena, app, error);
    if (before != NULL && report_app_is_over(before)) {
        return fail(error, ERROR_INVALID, "%s cannot be moved, since it has ended: %s", id.text,
                    report_app_outcome(before));
    }
    if (before == NULL || !ask_to_move(remote, arena, app, queue, error)) {
        return false;
    }
    const Pb__AppReport *after = remote_app_report(remote, arena, app, NULL);
    const char *from = proto_text(before->queue);
    const char *to = after != NULL ? proto_text(after->queue) : queue;
    if (as_json) {
        json_auto_t *result = json_pack("{sssoso}", "id", id.text, "queue", json_text(to),
                                        "previousQueue", json_text(from));
        print_json(result);
    } else if (g_str_equal(from, to)) {
        print_line("%s was already in %s", id.text, to);
    } else {
        print_line("moved %s from %s to %s", id.text, from, to);
    }
    return true;
}

static int run(const Arguments *arguments, GError **error)
{
    const char *const *operands = arguments_operands(arguments);
    if (g_strv_length((char **)operands) != 2) {
        g_set_error(error, USAGE_ERROR, 0,
                    "name an application and a queue, as in `weft move 7 etl`");
        return EXIT_USAGE;
    }
    g_autoptr(Remote) remote = remote_open(arguments, error);
    AppId app;
    bool moved = remote != NULL && app_find(remote, operands[0], &app, error) &&
                 move(remote, app, operands[1], arguments_flag(arguments, "json"), error);
    return moved ? EXIT_OK : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_MOVE = {
    .name = "move",
    .summary = "move an application to another queue",
    .operands = "APP QUEUE",
    .details =
        "Moves an application that waits or runs, with its containers, to a leaf queue.\n" APP_HELP,
    .options = (const Option[]){OPTION_JSON, OPTION_CONFIG, {0}},
    .run = run,
};
