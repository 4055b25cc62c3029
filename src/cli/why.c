/* `weft why`: what an application waits for, and which limit is in the way. */
#include "cli/app_ids.h"
#include "cli/members.h"
#include "cli/print.h"
#include "cli/subcommand.h"
#include "cli/waits.h"

#include <stdio.h>

static void print_reasons(const json_t *app)
{
    bool has_ended = !g_str_equal(member_text(app, "finalStatus"), "UNDEFINED");
    print_line("%s (%s, of %s in %s) %s %s.", member_text(app, "id"), member_text(app, "name"),
               member_text(app, "user"), member_text(app, "queue"), has_ended ? "has ended:" : "is",
               member_text(app, has_ended ? "finalStatus" : "state"));
    const json_t *waits = json_object_get(app, "waits");
    if (!has_ended && json_array_size(waits) > 0) {
        waits_print(app);
        return;
    }
    if (!has_ended) {
        puts(waits != NULL ? "It waits for no container."
                           : "This ResourceManager gives no reasons but its diagnostics.");
    }
    print_lines("  ", member_text(app, "diagnostics"));
}

static int run(const Arguments *arguments, GError **error)
{
    AppId id;
    g_autoptr(Remote) remote = app_open(arguments, &id, error);
    json_auto_t *app = remote != NULL ? waits_fetch(remote, id, error) : NULL;
    if (app == NULL) {
        return EXIT_FAILED;
    }
    (arguments_flag(arguments, "json") ? print_json : print_reasons)(app);
    return EXIT_OK;
}

const Subcommand SUBCOMMAND_WHY = {
    .name = "why",
    .summary = "say why an application waits",
    .operands = "APP",
    .details = "For the application's master, or for each of its pending asks, names the limit\n"
               "that is in the way and the setting that would lift it.\n" APP_HELP,
    .options = (const Option[]){OPTION_JSON, OPTION_CONFIG, {0}},
    .run = run,
};
