#include "rm/journal/roster.h"

#include "core/hash.h"
#include "os/log.h"
#include "rm/journal/commits.h"
#include "rm/records.h"
#include "sched/recovery.h"

#include <jansson.h>

/* A node's note is named NODE_PREFIX "host:port", and is JSON. WHOLE_NOTE is there once every node
 * that may have containers has one; the first ResourceManager after Hadoop's cannot know that. */
#define NODE_PREFIX "node "
#define WHOLE_NOTE "roster"

static const int64_t GONE_KEPT_MS = INT64_C(7) * 24 * 60 * 60 * 1000;

static const char *const STATES[] = {
    [STANDING_UP] = "up",
    [STANDING_DRAINING] = "draining",
    [STANDING_GONE] = "gone",
};

struct Roster {
    Journal *journal;
    GHashTable *standings; /* from a node's name to Standing */
    GHashTable *awaited;   /* a set of names */
    bool is_whole;
    Timer *settled; /* when every node that lives has had the time to register */
    Timer *expired; /* when those that have not count as lost */
};

/* Takes the record. */
static void put_note(const Roster *roster, const char *prefix, const char *name, GBytes *record)
{
    Change change = {CHANGE_NOTE, .name = g_strconcat(prefix, name, NULL), .record = record};
    commits_add(roster->journal->commits, change);
}

static GBytes *encode(const Standing *standing)
{
    json_auto_t *json = json_pack("{sssIsi}", "state", STATES[standing->state], "since",
                                  (json_int_t)standing->since, "seconds", standing->drain_seconds);
    char *text = json_dumps(json, JSON_COMPACT);
    return g_bytes_new_with_free_func(text, strlen(text), free, text);
}

static Standing decode(GBytes *record)
{
    Blob text = blob_of_bytes(record);
    json_auto_t *json = json_loadb((const char *)text.data, text.len, 0, NULL);
    const char *state = NULL;
    json_int_t since = 0;
    Standing standing = {STANDING_UNKNOWN, 0, 0};
    json_unpack(json, "{sssIsi}", "state", &state, "since", &since, "seconds",
                &standing.drain_seconds);
    standing.since = CLAMP(since, 0, LONG_CEILING);
    for (size_t i = STANDING_UP; i < G_N_ELEMENTS(STATES); i++) {
        standing.state = g_strcmp0(state, STATES[i]) == 0 ? i : standing.state;
    }
    return standing;
}

static void take_note(Roster *roster, const char *node, GBytes *record)
{
    Standing standing = decode(record);
    int64_t age_ms = loop_now(roster->journal->rm->loop) - standing.since;
    if (standing.state == STANDING_UNKNOWN) {
        log_warn("the store's note on node %s is damaged, and is dropped", node);
        roster->is_whole = false;
    }
    if (standing.state == STANDING_UNKNOWN ||
        (standing.state == STANDING_GONE && age_ms > GONE_KEPT_MS)) {
        put_note(roster, NODE_PREFIX, node, NULL);
        return;
    }
    g_hash_table_insert(roster->standings, g_strdup(node), g_memdup2(&standing, sizeof standing));
    if (standing.state != STANDING_GONE) {
        g_hash_table_add(roster->awaited, g_strdup(node));
    }
}

static void resume_if_all_are_back(Roster *roster)
{
    ResourceManager *rm = roster->journal->rm;
    if (roster->is_whole && g_hash_table_size(roster->awaited) == 0 &&
        cluster_is_recovering(rm->cluster)) {
        log_info("every node is back, so scheduling resumes");
        cluster_nodes_are_back(rm->cluster, rm_event_time(rm));
    }
}

static void become_whole(void *data)
{
    Roster *roster = data;
    if (!roster->is_whole) {
        roster->is_whole = true;
        put_note(roster, WHOLE_NOTE, "", g_bytes_new_static("{}", 2));
    }
}

/* Not as gone: their containers were never known, so nobody has been told that those are lost. */
static void drop_awaited(void *data)
{
    Roster *roster = data;
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, roster->awaited);
    for (void *node; g_hash_table_iter_next(&walk, &node, NULL);) {
        log_warn("node %s has not registered since the restart", (char *)node);
        put_note(roster, NODE_PREFIX, node, NULL);
        g_hash_table_remove(roster->standings, node);
    }
    g_hash_table_remove_all(roster->awaited);
}

Roster *roster_new(Journal *journal, GHashTable *notes)
{
    const ResourceManager *rm = journal->rm;
    Roster *roster = g_new(Roster, 1);
    *roster = (Roster){
        .journal = journal,
        .standings = string_table_new(g_free, g_free),
        .awaited = string_table_new(g_free, NULL),
        .is_whole = notes != NULL && g_hash_table_contains(notes, WHOLE_NOTE),
        .settled = timer_new(rm->loop, become_whole, roster),
        .expired = timer_new(rm->loop, drop_awaited, roster),
    };
    if (notes != NULL) {
        GHashTableIter walk;
        g_hash_table_iter_init(&walk, notes);
        for (void *name, *record; g_hash_table_iter_next(&walk, &name, &record);) {
            if (g_str_has_prefix(name, NODE_PREFIX)) {
                take_note(roster, (char *)name + strlen(NODE_PREFIX), record);
            }
        }
    }
    const ClusterConfig *config = cluster_config(rm->cluster);
    timer_start(roster->settled, cluster_is_recovering(rm->cluster) ? config->settle_ms : 0);
    timer_start(roster->expired, config->node_expiry_ms);
    resume_if_all_are_back(roster);
    return roster;
}

void roster_free(Roster *roster)
{
    if (roster != NULL) {
        timer_free(roster->expired);
        timer_free(roster->settled);
        g_hash_table_unref(roster->awaited);
        g_hash_table_unref(roster->standings);
        g_free(roster);
    }
}

static Roster *roster_of(const Journal *journal)
{
    return journal != NULL ? journal->roster : NULL;
}

Standing roster_find(const Journal *journal, const char *node)
{
    const Roster *roster = roster_of(journal);
    const Standing *standing = roster != NULL ? g_hash_table_lookup(roster->standings, node) : NULL;
    return standing != NULL ? *standing : (Standing){STANDING_UNKNOWN, 0, 0};
}

void roster_note_return(Journal *journal, const char *node)
{
    Roster *roster = roster_of(journal);
    if (roster != NULL && g_hash_table_remove(roster->awaited, node)) {
        resume_if_all_are_back(roster);
    }
}

static Standing standing_of(const Node *node, int64_t now)
{
    if (node->state == NODE_DECOMMISSIONING) {
        const NodeRecord *record = node_record(node);
        return (Standing){STANDING_DRAINING, record->drain_started, record->drain_seconds};
    }
    return node_is_active(node) ? (Standing){STANDING_UP, 0, 0} : (Standing){STANDING_GONE, now, 0};
}

void roster_note(Journal *journal, const Node *node)
{
    Roster *roster = roster_of(journal);
    if (roster == NULL) {
        return;
    }
    Standing noted = roster_find(journal, node->name);
    Standing standing = standing_of(node, loop_now(journal->rm->loop));
    if (noted.state == standing.state && noted.since == standing.since &&
        noted.drain_seconds == standing.drain_seconds) {
        return;
    }
    g_hash_table_insert(roster->standings, g_strdup(node->name),
                        g_memdup2(&standing, sizeof standing));
    put_note(roster, NODE_PREFIX, node->name, encode(&standing));
}

void roster_forget(Journal *journal, const char *node)
{
    Roster *roster = roster_of(journal);
    if (roster != NULL && g_hash_table_remove(roster->standings, node)) {
        put_note(roster, NODE_PREFIX, node, NULL);
    }
}
