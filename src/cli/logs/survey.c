#include "cli/logs/survey.h"

#include "cli/logs/fetch.h"
#include "cli/members.h"
#include "cli/report.h"
#include "cli/rest.h"
#include "cli/units.h"
#include "core/hash.h"
#include "http/download.h"
#include "proto/build.h"

#include <string.h>

enum {
    SMALL_CLUSTER = 32,      /* nodes, all of which can be asked every time */
    GUESSED_AHEAD = 16,      /* numbers, past the highest that exists */
    MAX_GUESSES = 20 * 1000, /* requests, in one run */
    MAX_PAGES = 1000,        /* of one node's list */
    MAX_NAMED_TROUBLES = 3,
};

typedef struct {
    LogNode base;
    bool is_active;
    bool is_hadoops;
    bool has_app;
    IdText next; /* the container at which its list broke off, or "" */
} Site;

/* A container that is on one of Hadoop's nodes, or is thought to be. */
typedef struct {
    ContainerId id;
    Site *site;
    bool is_due; /* it ran when last heard of, so its logs may have changed */
} Resident;

/* The containers of one attempt, under one epoch of the ResourceManager. */
typedef struct {
    ContainerId highest;
    int64_t guessed; /* up to which number, in this run */
} Series;

struct Survey {
    Remote *remote;
    Inventory *inventory;
    char *user;            /* escaped */
    GHashTable *sites;     /* by name */
    GHashTable *residents; /* by id: those that exist */
    GArray *series;
    bool saw_activity;
    bool gave_up_guessing;
};

static void site_free(void *data)
{
    Site *site = data;
    g_free(site->base.name);
    g_clear_error(&site->base.trouble);
    g_free(site);
}

Survey *survey_new(Remote *remote, Inventory *inventory)
{
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){
        .remote = remote,
        .inventory = inventory,
        .user = g_uri_escape_string(client_user(), NULL, false),
        .sites = string_table_new(NULL, site_free),
        .residents = g_hash_table_new_full(container_id_hash, container_id_equal, NULL, g_free),
        .series = g_array_new(false, false, sizeof(Series)),
    };
    return survey;
}

void survey_free(Survey *survey)
{
    g_free(survey->user);
    g_hash_table_unref(survey->sites);
    g_hash_table_unref(survey->residents);
    g_array_unref(survey->series);
    g_free(survey);
}

void survey_hint(Survey *survey, ContainerId container)
{
    for (guint i = 0; i < survey->series->len; i++) {
        ContainerId *highest = &g_array_index(survey->series, Series, i).highest;
        if (highest->attempt.number == container.attempt.number &&
            highest->number >> CONTAINER_EPOCH_SHIFT == container.number >> CONTAINER_EPOCH_SHIFT) {
            highest->number = MAX(highest->number, container.number);
            return;
        }
    }
    g_array_append_vals(survey->series, &(Series){.highest = container}, 1);
}

static void add_node(Survey *survey, const Pb__NodeReport *report)
{
    HostPort http;
    if (report->id == NULL ||
        !host_port_parse(proto_text(report->http_address), NET_PORT_REQUIRED, &http, NULL)) {
        return;
    }
    g_autofree char *name = report_node_name(report->id);
    Site *site = g_hash_table_lookup(survey->sites, name);
    if (site == NULL) {
        site = g_new0(Site, 1);
        site->base.name = g_steal_pointer(&name);
        g_hash_table_insert(survey->sites, site->base.name, site);
    }
    site->base.http = http;
    site->is_active = true;
}

bool survey_find_nodes(Survey *survey, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__NodesRequest *request = proto_new(arena, nodes_request);
    proto_append(arena, request, states, PB__NODE_STATE__NODE_RUNNING);
    proto_append(arena, request, states, PB__NODE_STATE__NODE_UNHEALTHY);
    proto_append(arena, request, states, PB__NODE_STATE__NODE_DECOMMISSIONING);
    const Pb__NodesReply *reply =
        remote_call(survey->remote, arena, "getClusterNodes", request, error);
    if (reply == NULL) {
        return false;
    }
    g_autoptr(GList) sites = g_hash_table_get_values(survey->sites);
    for (GList *each = sites; each != NULL; each = each->next) {
        ((Site *)each->data)->is_active = false;
    }
    for (size_t i = 0; i < reply->n_nodes; i++) {
        add_node(survey, reply->nodes[i]);
    }
    return true;
}

/* ---- Questions, which are put many at a time ---- */

typedef struct {
    Survey *survey;
    GArray *subjects; /* of Resident; the id counts only in a question about a container */
    GArray *gets;
    Arena *arena;
} Questions;

typedef void AnswerFunc(Survey *survey, const Resident *subject, const json_t *json,
                        const GError *error);

typedef struct {
    Questions *questions;
    AnswerFunc *take;
} Asking;

static Questions questions_new(Survey *survey)
{
    return (Questions){survey, g_array_new(false, false, sizeof(Resident)),
                       g_array_new(false, false, sizeof(HttpGet)), arena_new()};
}

static void add_question(Questions *questions, Resident subject, const char *before, IdText id,
                         const char *after)
{
    if (subject.site->base.trouble == NULL) {
        const char *next = subject.site->next.text;
        const char *target =
            arena_printf(questions->arena, "/ws/v1/%s/%s%s?user.name=%s%s%s", before, id.text,
                         after, questions->survey->user, *next != '\0' ? "&from=" : "", next);
        g_array_append_val(questions->subjects, subject);
        HttpGet get = {.server = subject.site->base.http,
                       .target = target,
                       .idle_ms = NODE_SILENCE_MS,
                       .agent = questions->survey->remote->web};
        g_array_append_val(questions->gets, get);
    }
}

static void on_answer(size_t index, json_t *json, const GError *error, void *data)
{
    const Asking *asking = data;
    asking->take(asking->questions->survey,
                 &g_array_index(asking->questions->subjects, Resident, index), json, error);
}

/* Frees the questions. */
static void ask(Questions *questions, AnswerFunc *take)
{
    Remote *remote = questions->survey->remote;
    http_get_each_json(remote->loop, remote->resolver, (const HttpGet *)questions->gets->data,
                       questions->gets->len, on_answer, &(Asking){questions, take});
    g_array_unref(questions->subjects);
    g_array_unref(questions->gets);
    arena_free(questions->arena);
}

static void note_trouble(Site *site, const GError *error)
{
    if (site->base.trouble == NULL) {
        site->base.trouble = g_error_copy(error);
    }
}

/* ---- Weft's nodes ---- */

static void take_app_logs(Survey *survey, const Resident *subject, const json_t *json,
                          const GError *error)
{
    Site *site = subject->site;
    if (error != NULL && error_code(error) == ERROR_NOT_FOUND) {
        site->is_hadoops = true;
    } else if (error != NULL) {
        note_trouble(site, error);
    }
    const json_t *logs = json_object_get(json, "logs");
    const json_t *files = json_object_get(logs, "files");
    bool is_busy = member_is_true(logs, "running");
    survey->saw_activity |= is_busy;
    site->has_app |= is_busy || json_array_size(files) > 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        ContainerId id;
        if (container_id_parse(member_text(file, "container"), &id, NULL)) {
            survey_hint(survey, id);
            inventory_add_listed(survey->inventory, &site->base, id, member_text(file, "name"),
                                 member_int(file, "size"));
        }
    }
    ContainerId next;
    bool goes_on = container_id_parse(member_text(logs, "next"), &next, NULL);
    site->next = goes_on ? container_id_text(next) : (IdText){0};
}

static void read_further_pages(Survey *survey, Site *site)
{
    for (int page = 1; site->next.text[0] != '\0' && site->base.trouble == NULL; page++) {
        if (page == MAX_PAGES) {
            g_set_error(&site->base.trouble, WEFT_ERROR, ERROR_LIMIT,
                        "its list has more than %d pages", MAX_PAGES);
        }
        Questions questions = questions_new(survey);
        add_question(&questions, (Resident){.site = site}, "weft/apps",
                     app_id_text(survey->inventory->app), "/logs");
        ask(&questions, take_app_logs);
    }
    site->next = (IdText){0};
}

/* ---- Hadoop's nodes ---- */

static Resident *settle(Survey *survey, Site *site, ContainerId id)
{
    Resident *resident = g_hash_table_lookup(survey->residents, &id);
    if (resident == NULL) {
        resident = g_memdup2(&(Resident){.id = id, .site = site}, sizeof *resident);
        g_hash_table_insert(survey->residents, &resident->id, resident);
        survey_hint(survey, id);
    }
    return resident;
}

static void take_app(Survey *survey, const Resident *subject, const json_t *json,
                     const GError *error)
{
    if (error != NULL && error_code(error) != ERROR_NOT_FOUND) {
        note_trouble(subject->site, error);
        return;
    }
    subject->site->has_app = json != NULL;
    const json_t *ids = json_object_get(json_object_get(json, "app"), "containerids");
    for (size_t i = 0; json_is_string(items_at(ids, i)); i++) {
        ContainerId id;
        if (container_id_parse(json_string_value(items_at(ids, i)), &id, NULL)) {
            settle(survey, subject->site, id)->is_due = true;
            survey->saw_activity = true;
        }
    }
}

/* Hadoop has status 500 both for a refusal and for a container that has yet to start. */
static void take_listing(Survey *survey, const Resident *subject, const json_t *json,
                         const GError *error)
{
    if (error != NULL &&
        (error_code(error) == ERROR_UNREACHABLE || error_code(error) == ERROR_DENIED ||
         strstr(error->message, "not authorized") != NULL)) {
        note_trouble(subject->site, error);
    }
    const json_t *infos = json_is_array(json) ? json : json_object_get(json, "containerLogsInfo");
    const json_t *info = NULL;
    for (size_t i = 0; (info = items_at(infos, i)) != NULL; i++) {
        bool is_local = strcmp(member_text(info, "logAggregationType"), "LOCAL") == 0;
        const json_t *files = is_local ? json_object_get(info, "containerLogInfo") : NULL;
        const json_t *file = NULL;
        for (size_t k = 0; (file = items_at(files, k)) != NULL; k++) {
            settle(survey, subject->site, subject->id);
            inventory_add_listed(survey->inventory, &subject->site->base, subject->id,
                                 member_text(file, "fileName"),
                                 g_ascii_strtoll(member_text(file, "fileSize"), NULL, 10));
        }
    }
}

static void ask_for_listing(Questions *questions, Site *site, ContainerId id)
{
    if (site->has_app && inventory_wants_container(questions->survey->inventory, id)) {
        add_question(questions, (Resident){.id = id, .site = site}, "node/containers",
                     container_id_text(id), "/logs");
    }
}

static void list_residents(Survey *survey, bool all)
{
    Questions questions = questions_new(survey);
    g_autoptr(GList) residents = g_hash_table_get_values(survey->residents);
    for (GList *each = residents; each != NULL; each = each->next) {
        Resident *resident = each->data;
        if (all || resident->is_due) {
            ask_for_listing(&questions, resident->site, resident->id);
        }
        resident->is_due = false;
    }
    ask(&questions, take_listing);
}

/* Each container that is passed over costs as much of the budget as a question. */
static void add_guesses(Questions *questions, Series *series, const GPtrArray *sites, int *budget)
{
    ContainerId id = series->highest;
    int64_t epoch = id.number - container_number(id);
    int64_t last = container_number(id) + GUESSED_AHEAD;
    for (; *budget > 0 && series->guessed < last; series->guessed++) {
        guint before = questions->gets->len;
        id.number = epoch | (series->guessed + 1);
        bool is_known = g_hash_table_contains(questions->survey->residents, &id);
        for (guint i = 0; i < sites->len && !is_known; i++) {
            ask_for_listing(questions, sites->pdata[i], id);
        }
        *budget -= MAX((int)(questions->gets->len - before), 1);
    }
}

static void guess(Survey *survey, const GPtrArray *sites)
{
    for (guint i = 0; i < survey->series->len; i++) {
        g_array_index(survey->series, Series, i).guessed = 0;
    }
    int budget = MAX_GUESSES;
    for (int before = 0; budget != before && sites->len > 0;) {
        before = budget;
        Questions questions = questions_new(survey);
        for (guint i = 0; i < survey->series->len; i++) {
            add_guesses(&questions, &g_array_index(survey->series, Series, i), sites, &budget);
        }
        ask(&questions, take_listing);
    }
    survey->gave_up_guessing = budget <= 0;
}

/* ---- A run ---- */

static void ask_sites(Survey *survey, const GList *sites, bool thorough, bool hadoops)
{
    Questions questions = questions_new(survey);
    bool asks_all = thorough || g_hash_table_size(survey->sites) <= SMALL_CLUSTER;
    for (; sites != NULL; sites = sites->next) {
        Site *site = sites->data;
        if (site->is_hadoops == hadoops && (site->has_app || (site->is_active && asks_all))) {
            add_question(&questions, (Resident){.site = site}, hadoops ? "node/apps" : "weft/apps",
                         app_id_text(survey->inventory->app), hadoops ? "" : "/logs");
        }
    }
    ask(&questions, hadoops ? take_app : take_app_logs);
}

void survey_run(Survey *survey, bool thorough)
{
    g_autoptr(GList) sites = g_hash_table_get_values(survey->sites);
    for (GList *each = sites; each != NULL && thorough; each = each->next) {
        g_clear_error(&((Site *)each->data)->base.trouble);
    }
    survey->saw_activity = false;
    ask_sites(survey, sites, thorough, false);
    for (GList *each = sites; each != NULL; each = each->next) {
        read_further_pages(survey, each->data);
    }
    ask_sites(survey, sites, thorough, true);
    list_residents(survey, thorough);

    g_autoptr(GPtrArray) reticent = g_ptr_array_new();
    for (GList *each = sites; each != NULL; each = each->next) {
        Site *site = each->data;
        if (site->is_hadoops && site->has_app) {
            g_ptr_array_add(reticent, site);
        }
    }
    if (thorough) {
        guess(survey, reticent);
    }
}

bool survey_saw_activity(const Survey *survey)
{
    return survey->saw_activity;
}

void survey_list_troubles(const Survey *survey, GPtrArray *troubles)
{
    int count = 0;
    g_autoptr(GList) sites = g_hash_table_get_values(survey->sites);
    for (GList *each = sites; each != NULL; each = each->next) {
        const LogNode *node = each->data;
        if (node->trouble != NULL && count++ < MAX_NAMED_TROUBLES) {
            g_ptr_array_add(troubles, g_strdup_printf("any logs on %s are missing: %s", node->name,
                                                      node->trouble->message));
        }
    }
    if (count > MAX_NAMED_TROUBLES) {
        count -= MAX_NAMED_TROUBLES;
        g_ptr_array_add(troubles,
                        g_strdup_printf("so are those on %d more node%s", count, plural(count)));
    }
    if (survey->gave_up_guessing) {
        g_ptr_array_add(troubles, g_strdup("Hadoop's nodes do not list containers that have ended, "
                                           "and there are too many to guess\nName one with "
                                           "--container."));
    }
}
