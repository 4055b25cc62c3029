/* `weft logs`: what an application's containers wrote, wherever that lies by now. */
#include "cli/app_ids.h"
#include "cli/logs/reading.h"
#include "cli/subcommand.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_TAIL_LINES = 100 * 1000,
};

static bool read_containers(const Arguments *arguments, Selection *selection, GError **error)
{
    g_autoptr(GPtrArray) texts = arguments_all(arguments, "container");
    for (guint i = 0; i < texts->len; i++) {
        const char *text = texts->pdata[i];
        ContainerId id;
        gint64 number = 0;
        if (container_id_parse(text, &id, NULL)) {
            g_array_append_val(selection->ids, id);
        } else if (g_ascii_string_to_signed(text, 10, 1, INT32_MAX, &number, NULL)) {
            g_array_append_val(selection->numbers, number);
        } else {
            return fail_usage(error, "\"%s\" is neither a container's id nor its last number",
                              text);
        }
    }
    selection->has_containers = texts->len > 0 || arguments_flag(arguments, "master");
    return true;
}

/* Whether the options name one log, which then needs no heading. */
static bool names_one_log(const Wish *wish)
{
    const Selection *selection = &wish->selection;
    return selection->ids->len + selection->numbers->len + wish->masters == 1 &&
           selection->patterns->len == 1 && strpbrk(selection->patterns->pdata[0], "*?[") == NULL;
}

static bool read_options(const Arguments *arguments, Wish *wish, Page *page, GError **error)
{
    if (!read_containers(arguments, &wish->selection, error) ||
        !arguments_number(arguments, "tail", 0, MAX_TAIL_LINES, &page->tail_lines, error)) {
        return false;
    }
    wish->owner = arguments_text(arguments, "owner", NULL);
    wish->masters = arguments_flag(arguments, "master");
    wish->follows = arguments_flag(arguments, "follow");
    wish->lists = arguments_flag(arguments, "list");
    wish->as_json = arguments_flag(arguments, "json");
    wish->selection.skips_set_up = !wish->lists;
    page->has_headings = !arguments_flag(arguments, "quiet") && !names_one_log(wish);
    if (wish->owner != NULL && (*wish->owner == '\0' || strchr(wish->owner, '/') != NULL)) {
        return fail_usage(error, "\"%s\" is no user's name", wish->owner);
    }
    if (wish->as_json && !wish->lists) {
        return fail_usage(error, "--json goes with --list");
    }
    return !wish->lists || (!wish->follows && page->tail_lines < 0) ||
           fail_usage(error, "--list goes with neither --follow nor --tail");
}

static int show(const Arguments *arguments, Wish *wish, Page *page, GError **error)
{
    g_autoptr(Remote) remote = app_open(arguments, &wish->app, error);
    bool is_whole = true;
    if (remote == NULL || !reading_run(remote, wish, page, &is_whole, error)) {
        return EXIT_FAILED;
    }
    if (page->failure == EPIPE) {
        signal(SIGPIPE, SIG_DFL); /* as any filter ends when its reader has had enough */
        raise(SIGPIPE);
    }
    if (page->failure != 0) {
        g_set_error(error, WEFT_ERROR, ERROR_SYSTEM, "cannot write the output: %s",
                    g_strerror(page->failure));
    }
    return is_whole && page->failure == 0 ? EXIT_OK : EXIT_FAILED;
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(ContainerId));
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GPtrArray) patterns = arguments_all(arguments, "file");
    Wish wish = {.selection = {.ids = ids, .numbers = numbers, .patterns = patterns}};
    Page page = {.out = stdout, .escapes = isatty(STDOUT_FILENO), .tail_lines = -1};
    int status = read_options(arguments, &wish, &page, error) ? show(arguments, &wish, &page, error)
                                                              : EXIT_USAGE;
    page_clear(&page);
    return status;
}

const Subcommand SUBCOMMAND_LOGS = {
    .name = "logs",
    .summary = "show the logs of a running or finished application",
    .operands = "APP",
    .details = "Shows what the application's containers wrote, from their nodes or from where\n"
               "those uploaded it. Without --file, the three files that only tell how a\n"
               "container was launched are left out.\n" APP_HELP "\n"
               "\n"
               "  weft logs 7 --follow --tail 10\n"
               "  weft logs 7 --container 2 --file stdout >result.txt",
    .options =
        (const Option[]){
            {"follow", 'f', NULL, "go on, with new containers too, until it ends"},
            {"container", 'c', "ID", "only this one, by id or last number; may be repeated"},
            {"master", 0, NULL, "only its masters"},
            {"file", 0, "PATTERN", "only these, such as stderr or '*.log'; may be repeated"},
            {"tail", 'n', "LINES", "only the last lines of each"},
            {"list", 'l', NULL, "list the logs and their sizes"},
            {"quiet", 'q', NULL, "leave out the headings"},
            {"owner", 0, "USER", "whose it was, if the ResourceManager has forgotten"},
            {"json", 0, NULL, "with --list: print JSON"},
            OPTION_CONFIG,
            {0},
        },
    .run = run,
};
