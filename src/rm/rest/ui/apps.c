/*
 * One page of the applications that a search finds, and how many it finds in each phase. The search
 * runs in the reply's slices, so that a long history does not hold the loop.
 */
#include "rm/app_filter.h"
#include "rm/describe.h"
#include "rm/records.h"
#include "rm/rest/ui/ui.h"
#include "sched/report.h"

#include <string.h>

enum {
    MAX_SEARCH_BYTES = 200,
    MAX_SEARCH_WORDS = 8,
};

/* What a person asks about, where Hadoop has a state and a final status. */
typedef enum {
    PHASE_WAITING, /* for a master, or for containers while it runs: then it is in both */
    PHASE_RUNNING,
    PHASE_SUCCEEDED,
    PHASE_FAILED,
    PHASE_KILLED,
    PHASE_COUNT,
} Phase;

typedef enum {
    SORT_NEWEST,
    SORT_OLDEST,
    SORT_MEMORY,
    SORT_DURATION,
    SORT_ENDED,
} Sort;

static const char *const phase_names[] = {"waiting", "running", "succeeded",
                                          "failed",  "killed",  NULL};
static const char *const sort_names[] = {"newest", "oldest", "memory", "duration", "ended", NULL};

typedef struct {
    AppId id;
    int64_t key; /* the largest comes first */
} Match;

typedef struct {
    ResourceManager *rm;
    Caller caller; /* its strings are the request's */
    GStrv words;   /* in lower case; each must occur */
    unsigned phases;
    Sort sort;
    UiPage page;
    GArray *candidates; /* of AppId, the oldest first */
    guint examined;
    GArray *matches;
    int64_t counts[PHASE_COUNT];
    int64_t found; /* in any phase */
    bool is_sorted;
} Search;

static void search_free(void *state)
{
    Search *search = state;
    g_strfreev(search->words);
    g_array_unref(search->candidates);
    g_array_unref(search->matches);
    g_free(search);
}

static Phase phase_of(const App *app)
{
    if (app->state < APP_FINISHING) {
        return app->state == APP_RUNNING ? PHASE_RUNNING : PHASE_WAITING;
    }
    if (app->state == APP_KILLED || app->result == RESULT_KILLED) {
        return PHASE_KILLED;
    }
    return app->state == APP_FAILED || app->result == RESULT_FAILED ? PHASE_FAILED
                                                                    : PHASE_SUCCEEDED;
}

static void append_field(GString *text, const char *field)
{
    g_string_append_len(text, field, (gssize)strnlen(field, UI_MAX_TEXT_BYTES));
    g_string_append_c(text, ' ');
}

static bool has_words(const App *app, char *const *words)
{
    if (*words == NULL) {
        return true;
    }
    const AppRecord *record = app_record(app);
    g_autoptr(GString) text = g_string_sized_new(UI_MAX_TEXT_BYTES);
    append_field(text, app_id_text(app->id).text);
    append_field(text, record->name);
    append_field(text, record->type);
    append_field(text, app->user);
    append_field(text, app->queue);
    for (char **tag = record->tags; *tag != NULL; tag++) {
        append_field(text, *tag);
    }
    g_string_ascii_down(text);
    while (*words != NULL && strstr(text->str, *words) != NULL) {
        words++;
    }
    return *words == NULL;
}

static int64_t duration_of(const ResourceManager *rm, const App *app)
{
    return (app->finished != 0 ? app->finished : loop_now(rm->loop)) - app->submitted;
}

/* The order must not give away what the caller may not view. */
static int64_t sort_key(const Search *search, const App *app)
{
    if (search->sort == SORT_NEWEST || search->sort == SORT_OLDEST) {
        return search->sort == SORT_NEWEST ? search->examined : -(int64_t)search->examined;
    }
    if (!access_may_view(search->rm, &search->caller, app)) {
        return search->sort == SORT_ENDED ? (int64_t)search->examined - G_MAXUINT : -1;
    }
    if (search->sort == SORT_ENDED) {
        return app->finished;
    }
    return search->sort == SORT_MEMORY ? app->used.amount[RESOURCE_MEMORY]
                                       : duration_of(search->rm, app);
}

static void examine(Search *search, const App *app)
{
    if (app == NULL || !has_words(app, search->words)) {
        return;
    }
    unsigned phases = 1U << phase_of(app);
    if (app->state == APP_RUNNING && app->pending_count > 0 &&
        access_may_view(search->rm, &search->caller, app)) {
        phases |= 1U << PHASE_WAITING;
    }
    search->found++;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        search->counts[phase] += phases >> phase & 1;
    }
    if (search->phases == 0 || (search->phases & phases) != 0) {
        Match match = {app->id, sort_key(search, app)};
        g_array_append_val(search->matches, match);
    }
}

static int compare_matches(const void *a, const void *b)
{
    int64_t first = ((const Match *)a)->key;
    int64_t second = ((const Match *)b)->key;
    return (first < second) - (first > second);
}

/* Why it waits or failed. */
static void write_reason(Writer *writer, Cluster *cluster, const App *app)
{
    if (phase_of(app) == PHASE_WAITING || phase_of(app) == PHASE_FAILED || app->pending_count > 0) {
        g_autoptr(Arena) arena = arena_new();
        writer_printf(writer, "reason", "%.*s", UI_MAX_TEXT_BYTES,
                      cluster_diagnostics(cluster, app, arena));
    }
}

static void write_row(Writer *writer, const Search *search, const App *app)
{
    ResourceManager *rm = search->rm;
    writer_object(writer, NULL);
    writer_string(writer, "id", app_id_text(app->id).text);
    writer_printf(writer, "name", "%.*s", UI_MAX_TEXT_BYTES, app_record(app)->name);
    writer_string(writer, "type", app_record(app)->type);
    writer_string(writer, "user", app->user);
    writer_string(writer, "queue", app->queue);
    writer_string(writer, "phase", phase_names[phase_of(app)]);
    writer_float(writer, "progress", describe_progress(app));
    if (access_may_view(rm, &search->caller, app)) {
        writer_int(writer, "submitted", app->submitted);
        writer_int(writer, "ended", app->finished);
        writer_int(writer, "duration", duration_of(rm, app));
        writer_int(writer, "containers", app->container_count);
        writer_int(writer, "pendingContainers", app->pending_count);
        ui_write_amounts(writer, rm->types, "used", &app->used);
        write_reason(writer, rm->cluster, app);
    }
    writer_end(writer);
}

static void write_counts(Writer *writer, const Search *search)
{
    writer_int(writer, "total", search->matches->len);
    writer_object(writer, "counts");
    writer_int(writer, "all", search->found);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        writer_int(writer, phase_names[phase], search->counts[phase]);
    }
    writer_end(writer);
}

/* Examines every candidate, sorts the matches, and then writes the page's rows. */
static bool take_step(Writer *writer, void *state)
{
    Search *search = state;
    const Cluster *cluster = search->rm->cluster;
    if (search->examined < search->candidates->len) {
        AppId id = g_array_index(search->candidates, AppId, search->examined++);
        examine(search, cluster_find_app(cluster, id));
    } else if (!search->is_sorted) {
        g_array_sort(search->matches, compare_matches);
        search->is_sorted = true;
        write_counts(writer, search);
        writer_array(writer, "apps");
    } else if (search->page.first < MIN(search->page.end, search->matches->len)) {
        AppId id = g_array_index(search->matches, Match, search->page.first++).id;
        const App *app = cluster_find_app(cluster, id);
        if (app != NULL) {
            write_row(writer, search, app);
        }
    } else {
        return false;
    }
    return true;
}

static GStrv read_words(const HttpRequest *request, GError **error)
{
    const char *text = http_query(request, "q");
    g_autofree char *lower = g_ascii_strdown(text != NULL ? text : "", -1);
    if (strlen(lower) > MAX_SEARCH_BYTES) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "q: a search has at most %d bytes",
                    MAX_SEARCH_BYTES);
        return NULL;
    }
    return g_strsplit(g_strstrip(lower), " ", MAX_SEARCH_WORDS);
}

static GArray *select_candidates(const HttpRequest *request, const Search *search)
{
    const char *user = http_query(request, "user");
    const char *queue = http_query(request, "queue");
    const char *type = http_query(request, "type");
    AppFilter filter = app_filter_all();
    filter.users = (Choices){&user, user != NULL};
    filter.queues = (Choices){&queue, queue != NULL};
    filter.types = (Choices){&type, type != NULL};
    return app_filter_select(search->rm, &search->caller, &filter);
}

bool ui_get_apps(HttpRequest *request, void *context, GError **error)
{
    Search search = {.rm = context, .caller = rest_caller(request)};
    unsigned sorts = 0;
    if (!http_query_choices(request, "phase", phase_names, &search.phases, error) ||
        !http_query_choices(request, "sort", sort_names, &sorts, error) ||
        !ui_read_page(request, &search.page, error)) {
        return false;
    }
    search.words = read_words(request, error);
    if (search.words == NULL) {
        return false;
    }
    search.sort = sorts != 0 ? (Sort)g_bit_nth_lsf(sorts, -1) : SORT_NEWEST;
    search.candidates = select_candidates(request, &search);
    search.matches = g_array_new(FALSE, FALSE, sizeof(Match));
    writer_bare_document(http_writer(request), "apps");
    http_reply_items(request, take_step, g_memdup2(&search, sizeof search), search_free);
    return true;
}
