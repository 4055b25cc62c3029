/* `weft top`: the cluster, its queues and its applications, live. */
#include "cli/print.h"
#include "cli/report.h"
#include "cli/subcommand.h"
#include "cli/top/frame.h"
#include "cli/top/screen.h"
#include "os/clock.h"
#include "os/log.h"

#include <stdio.h>
#include <unistd.h>

enum {
    DEFAULT_INTERVAL_SECONDS = 2,
    MAX_INTERVAL_SECONDS = 3600,
    SLOW_LOOK_MS = 3000, /* after which the bottom line tells of it */
};

typedef struct {
    Remote *remote;
    const AppChoice *choice;
    KnownIds *known; /* NULL unless ids are shortened */
    int interval_seconds;
    Snapshot snapshot; /* the last that was whole */
    View view;
} Top;

/* One look at the cluster, on a thread of its own, which has the remote until it is done. */
typedef struct {
    Remote *remote;
    Snapshot snapshot;
    GError *error;
    int is_done; /* atomic */
} Look;

static void snapshot_clear(Snapshot *snapshot)
{
    json_decref(snapshot->metrics);
    g_clear_pointer(&snapshot->queues, queue_tree_free);
    g_clear_pointer(&snapshot->arena, arena_free);
}

static void choose_apps(const Top *top, Pb__AppsReply *reply)
{
    if (top->known != NULL) {
        known_ids_add_listed(top->known, reply);
    }
    size_t kept = 0;
    for (size_t i = 0; i < reply->n_apps; i++) {
        if (!report_app_is_over(reply->apps[i]) && app_choice_admits(top->choice, reply->apps[i])) {
            reply->apps[kept++] = reply->apps[i];
        }
    }
    reply->n_apps = kept;
}

/* Those that have ended are many, and count only for short ids, so they are listed just once. */
static bool fetch(Remote *remote, bool *with_ended, Snapshot *out, GError **error)
{
    Snapshot next = {.time = clock_wall_ms(), .arena = arena_new()};
    next.apps = *with_ended ? remote_list_most_apps(remote, next.arena, with_ended, error)
                            : remote_list_apps(remote, next.arena, false, error);
    json_auto_t *reply = next.apps != NULL ? rest_get(remote, "cluster/metrics", error) : NULL;
    next.queues = reply != NULL ? queue_tree_fetch(remote, error) : NULL;
    if (next.queues == NULL) {
        snapshot_clear(&next);
        return false;
    }
    next.metrics = json_incref(json_object_get(reply, "clusterMetrics"));
    next.address = rest_address(remote);
    *out = next;
    return true;
}

static void adopt(Top *top, Snapshot next)
{
    choose_apps(top, next.apps);
    snapshot_sort(&next, top->view.order);
    snapshot_clear(&top->snapshot);
    top->snapshot = next;
}

static void *take_look(void *data)
{
    Look *look = data;
    fetch(look->remote, &(bool){false}, &look->snapshot, &look->error);
    g_atomic_int_set(&look->is_done, true);
    screen_wake();
    return NULL;
}

static void obey(Top *top, Key key)
{
    View *view = &top->view;
    view->first += (key == KEY_DOWN) - (key == KEY_UP);
    view->first += view->page * ((key == KEY_PAGE_DOWN) - (key == KEY_PAGE_UP));
    if (key == KEY_SORT) {
        view->order = (view->order + 1) % ORDER_COUNT;
        view->first = 0;
        snapshot_sort(&top->snapshot, view->order);
    }
}

/* Shows the snapshot for so long, or until *is_done. Returns false when the user has had enough. */
static bool show_for(Top *top, int64_t milliseconds, const int *is_done)
{
    int64_t due = clock_boot_ms() + milliseconds;
    for (int64_t now = clock_boot_ms(); now < due && !g_atomic_int_get(is_done);
         now = clock_boot_ms()) {
        g_autoptr(GPtrArray) lines = frame_fit(&top->snapshot, &top->view, terminal_size());
        screen_draw(lines);
        Key key = screen_wait((int)(due - now));
        if (key == KEY_QUIT) {
            return false;
        }
        obey(top, key);
    }
    return true;
}

/* The keys work meanwhile. A call cannot be called off, so to quit is to end the process. */
static void look_again(Top *top, GError **trouble)
{
    Look look = {.remote = top->remote};
    GThread *thread = g_thread_new("look", take_look, &look);
    while (!g_atomic_int_get(&look.is_done)) {
        if (!show_for(top, SLOW_LOOK_MS, &look.is_done)) {
            screen_leave();
            _exit(EXIT_OK);
        }
        if (top->view.trouble == NULL) {
            top->view.trouble = "the ResourceManager is slow to answer";
        }
    }
    g_thread_join(thread);
    g_clear_error(trouble);
    *trouble = look.error;
    top->view.trouble = look.error != NULL ? look.error->message : NULL;
    if (look.error == NULL) {
        adopt(top, look.snapshot);
    }
}

static bool watch(Top *top, GError **error)
{
    if (!screen_enter(error)) {
        return false;
    }
    log_set_level(LOG_LEVEL_ERROR); /* a warning would be written over the frame */
    g_autoptr(GError) trouble = NULL;
    while (show_for(top, (int64_t)top->interval_seconds * 1000, &(int){false})) {
        look_again(top, &trouble);
    }
    top->view.trouble = NULL;
    screen_leave();
    return true;
}

static void print_once(const Top *top, bool as_json)
{
    const Snapshot *snapshot = &top->snapshot;
    if (as_json) {
        json_auto_t *document =
            json_pack("{sI sO* sO so}", "time", (json_int_t)snapshot->time, "clusterMetrics",
                      snapshot->metrics, "queues", snapshot->queues->queues, "apps",
                      report_apps_json(snapshot->apps->apps, snapshot->apps->n_apps));
        print_json(document);
        return;
    }
    g_autoptr(GPtrArray) lines = frame_whole(snapshot, top->known);
    for (guint i = 0; i < lines->len; i++) {
        puts(lines->pdata[i]);
    }
}

static bool show(Top *top, const Arguments *arguments, GError **error)
{
    loop_allow_stalls(top->remote->loop);
    Snapshot first;
    bool shortens = top->known != NULL;
    if (!fetch(top->remote, &shortens, &first, error)) {
        return false;
    }
    top->view.known = top->known = shortens ? top->known : NULL;
    adopt(top, first);
    bool as_json = arguments_flag(arguments, "json");
    if (as_json || arguments_flag(arguments, "once") || !screen_is_possible()) {
        print_once(top, as_json);
        return true;
    }
    return watch(top, error);
}

static int run(const Arguments *arguments, GError **error)
{
    int order =
        word_find("--sort", arguments_text(arguments, "sort", "memory"), ORDER_WORDS, error);
    g_autoptr(AppChoice) choice = order >= 0 ? app_choice_read(arguments, error) : NULL;
    int interval = DEFAULT_INTERVAL_SECONDS;
    if (choice == NULL ||
        !arguments_number(arguments, "interval", 1, MAX_INTERVAL_SECONDS, &interval, error)) {
        return EXIT_USAGE;
    }
    g_autoptr(KnownIds) known = terminal_is_output() ? known_ids_new() : NULL;
    g_autoptr(Remote) remote = remote_open(arguments, error);
    Top top = {remote, choice, known, interval, .view.order = (Order)order};
    bool shown = remote != NULL && show(&top, arguments, error);
    snapshot_clear(&top.snapshot);
    return shown ? EXIT_OK : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_TOP = {
    .name = "top",
    .summary = "watch the cluster, its queues and its applications",
    .details = "Shows the cluster's use, the queues, and the applications that wait or run, and\n"
               "keeps them up to date. q quits, s changes the order, and the arrows scroll.\n"
               "In a pipe, or with --once or --json, it prints all of it once.",
    .options =
        (const Option[]){
            {"once", '1', NULL, "print it once"},
            {"interval", 'i', "SECONDS", "between two looks (2)"},
            {"sort", 0, "ORDER", "memory, vcores, time or newest (memory)"},
            OPTIONS_OF_APP_CHOICE,
            OPTION_JSON,
            OPTION_CONFIG,
            {0},
        },
    .choices = (const Choices[]){{"ORDER", ORDER_WORDS}, {0}},
    .run = run,
};
