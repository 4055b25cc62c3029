#include "auth/groups.h"

#include "auth/hadoop_lookup.h"
#include "auth/system_groups.h"
#include "core/hash.h"
#include "core/list.h"
#include "os/log.h"
#include "os/worker.h"

#include <string.h>

enum {
    MAX_THREADS = 4,
    /* No groups may mean that the directory was down, so that answer is not kept as long. */
    MAX_EMPTY_CACHE_MS = 30 * 1000,
};

struct Groups {
    Loop *loop;
    WorkerPool *workers;
    HadoopLookup *hadoop; /* NULL if the system is asked */
    char *mapping;        /* the class that Hadoop asks */
    int64_t cache_ms;
    GHashTable *overrides; /* user -> names */
    GHashTable *cache;     /* user -> Answer */
    List answers;          /* oldest first */
    GHashTable *pending;   /* user -> Question */
    int inquiries;         /* of the look-ups that wait */
};

typedef struct {
    Link link;
    char *user;
    char **names;
    bool has_failed;
    int64_t expiry;
} Answer;

/* One user whom the system is being asked about, for any number of callers. */
typedef struct {
    Groups *groups;
    char *user;
    char **names;
    bool has_failed;
    List lookups;
} Question;

struct GroupsLookup {
    Link link;
    GroupsFunc done;
    void *data;
    int *counted_in; /* or NULL */
};

static void answer_free(void *data)
{
    Answer *answer = data;
    link_remove(&answer->link);
    g_free(answer->user);
    g_strfreev(answer->names);
    g_free(answer);
}

static void remember(const Question *question)
{
    Groups *groups = question->groups;
    const char *user = question->user;
    char **names = question->names;
    g_hash_table_remove(groups->cache, user);
    if (g_hash_table_size(groups->cache) == GROUPS_MAX_CACHED) {
        g_hash_table_remove(groups->cache, list_first(&groups->answers, Answer, link)->user);
    }
    Answer *answer = g_new0(Answer, 1);
    answer->user = g_strdup(user);
    answer->names = g_strdupv(names);
    answer->has_failed = question->has_failed;
    answer->expiry = loop_now(groups->loop) +
                     MIN(groups->cache_ms, names[0] != NULL ? INT64_MAX / 2 : MAX_EMPTY_CACHE_MS);
    list_append(&groups->answers, &answer->link);
    g_hash_table_insert(groups->cache, answer->user, answer);
}

static void ask_system(void *data)
{
    Question *question = data;
    const Groups *groups = question->groups;
    if (groups->hadoop == NULL) {
        question->names = system_groups_of(question->user);
        return;
    }
    g_autoptr(GError) error = NULL;
    question->names =
        hadoop_lookup_ask(groups->hadoop, "groups", groups->mapping, question->user, &error);
    if (question->names == NULL) {
        log_warn("%s counts as in no group, since %s has failed: %s", question->user,
                 groups->mapping, error->message);
        question->names = g_new0(char *, 1);
        question->has_failed = true;
    }
}

static void on_answer(void *data)
{
    Question *question = data;
    g_hash_table_remove(question->groups->pending, question->user);
    remember(question);
    while (!list_is_empty(&question->lookups)) { /* a callback may cancel the others */
        GroupsLookup *lookup = list_first(&question->lookups, GroupsLookup, link);
        GroupsLookup waiter = *lookup;
        groups_lookup_cancel(lookup);
        waiter.done((const char *const *)question->names, waiter.data);
    }
}

static void question_free(void *data)
{
    Question *question = data;
    list_for_each (&question->lookups, GroupsLookup, link, lookup) {
        groups_lookup_cancel(lookup);
    }
    g_strfreev(question->names);
    g_free(question->user);
    g_free(question);
}

static char **split_names(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **part = parts; *part != NULL; part++) {
        if (*g_strstrip(*part) != '\0') {
            g_strv_builder_add(names, *part);
        }
    }
    return g_strv_builder_end(names);
}

static bool add_override(GHashTable *overrides, const char *entry, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(entry, "=", -1);
    if (g_strv_length(sides) > 2 || *g_strstrip(sides[0]) == '\0') {
        return fail(error, ERROR_CONFIG,
                    "hadoop.user.group.static.mapping.overrides: \"%s\" is not USER=GROUP,GROUP",
                    entry);
    }
    g_hash_table_insert(overrides, g_strdup(sides[0]),
                        split_names(sides[1] != NULL ? sides[1] : ""));
    return true;
}

static bool add_overrides(GHashTable *overrides, const char *text, GError **error)
{
    g_auto(GStrv) entries = g_strsplit(text != NULL ? text : "", ";", -1);
    for (char **entry = entries; *entry != NULL; entry++) {
        if (*g_strstrip(*entry) != '\0' && !add_override(overrides, *entry, error)) {
            return false;
        }
    }
    return true;
}

bool groups_check_overrides(const char *overrides, GError **error)
{
    g_autoptr(GHashTable) table = string_table_new(g_free, (GDestroyNotify)g_strfreev);
    return add_overrides(table, overrides, error);
}

static Groups *make(Loop *loop, int threads, const char *overrides, int64_t cache_ms,
                    GError **error)
{
    g_autoptr(Groups) groups = g_new0(Groups, 1);
    groups->loop = loop;
    groups->workers = worker_pool_new(loop, threads);
    groups->cache_ms = cache_ms;
    groups->overrides = string_table_new(g_free, (GDestroyNotify)g_strfreev);
    groups->cache = string_table_new(NULL, answer_free);
    groups->pending = string_table_new(NULL, NULL);
    list_init(&groups->answers);
    return add_overrides(groups->overrides, overrides, error) ? g_steal_pointer(&groups) : NULL;
}

Groups *groups_new(Loop *loop, const char *overrides, int64_t cache_ms, GError **error)
{
    return make(loop, MAX_THREADS, overrides, cache_ms, error);
}

/* `*hadoop` stays NULL for a class that would only ask the system. */
static bool load_mapping(const Conf *conf, HadoopLookup **hadoop, GError **error)
{
    static const char *const THE_SYSTEMS[] = {
        "",
        "org.apache.hadoop.security.JniBasedUnixGroupsMappingWithFallback",
        "org.apache.hadoop.security.JniBasedUnixGroupsMapping",
        "org.apache.hadoop.security.ShellBasedUnixGroupsMapping",
        NULL,
    };
    const char *mapping = conf_text(conf, SETTING_GROUP_MAPPING);
    if (g_strv_contains(THE_SYSTEMS, mapping)) {
        return true;
    }
    /* Hadoop's classes know only the netgroups that its own access lists have announced. */
    if (g_str_has_suffix(mapping, "NetgroupMapping") ||
        g_str_has_suffix(mapping, "NetgroupMappingWithFallback")) {
        return fail(error, ERROR_CONFIG,
                    "Weft knows no netgroups, so a list would neither admit nor block one");
    }
    *hadoop = hadoop_lookup_new(conf);
    g_auto(GStrv) answer = hadoop_lookup_ask(*hadoop, "load", mapping, "", error);
    if (answer == NULL) {
        g_prefix_error(error, "Hadoop cannot load %s: ", mapping);
    }
    return answer != NULL;
}

bool groups_check_mapping(const Conf *conf, GError **error)
{
    g_autoptr(HadoopLookup) hadoop = NULL;
    return load_mapping(conf, &hadoop, error);
}

Groups *groups_from_conf(Loop *loop, const Conf *conf, GError **error)
{
    g_autoptr(HadoopLookup) hadoop = NULL;
    if (!load_mapping(conf, &hadoop, error)) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_GROUP_MAPPING));
        return NULL;
    }
    Groups *groups =
        make(loop, hadoop != NULL ? 1 : MAX_THREADS, conf_text(conf, SETTING_STATIC_GROUPS),
             conf_int(conf, SETTING_GROUPS_CACHE_SECS) * 1000, error);
    if (groups != NULL) {
        groups->hadoop = g_steal_pointer(&hadoop);
        groups->mapping = g_strdup(conf_text(conf, SETTING_GROUP_MAPPING));
    }
    return groups;
}

void groups_free(Groups *groups)
{
    if (groups != NULL) {
        if (groups->hadoop != NULL) {
            hadoop_lookup_interrupt(groups->hadoop);
        }
        worker_pool_free(groups->workers);
        hadoop_lookup_free(groups->hadoop);
        g_free(groups->mapping);
        g_hash_table_unref(groups->pending);
        g_hash_table_unref(groups->cache);
        g_hash_table_unref(groups->overrides);
        g_free(groups);
    }
}

void groups_forget(Groups *groups)
{
    g_hash_table_remove_all(groups->cache);
}

const char *const *groups_known(Groups *groups, const char *user)
{
    const char *const *fixed = g_hash_table_lookup(groups->overrides, user);
    if (fixed != NULL) {
        return fixed;
    }
    const Answer *answer = g_hash_table_lookup(groups->cache, user);
    bool fresh = answer != NULL && loop_now(groups->loop) < answer->expiry;
    return fresh ? (const char *const *)answer->names : NULL;
}

GroupsStanding groups_standing(const Groups *groups, const char *user)
{
    if (g_hash_table_contains(groups->overrides, user)) {
        return GROUPS_SURE;
    }
    const Answer *answer = g_hash_table_lookup(groups->cache, user);
    if (answer == NULL || answer->has_failed) {
        return GROUPS_FAILED;
    }
    return answer->names[0] != NULL ? GROUPS_SURE : GROUPS_NONE_FOUND;
}

static Question *question_start(Groups *groups, const char *user)
{
    static const JobSteps STEPS = {.work = ask_system, .done = on_answer, .release = question_free};
    Question *question = g_new0(Question, 1);
    question->groups = groups;
    question->user = g_strdup(user);
    list_init(&question->lookups);
    g_hash_table_insert(groups->pending, question->user, question);
    worker_submit(groups->workers, &STEPS, question);
    return question;
}

GroupsLookup *groups_lookup(Groups *groups, const char *user, GroupsFunc done, void *data,
                            GError **error)
{
    Question *question = g_hash_table_lookup(groups->pending, user);
    if (question == NULL && g_hash_table_size(groups->pending) >= GROUPS_MAX_PENDING) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT,
                    "cannot look up the groups of %s: those of %d other users are awaited", user,
                    GROUPS_MAX_PENDING);
        return NULL;
    }
    if (question == NULL) {
        question = question_start(groups, user);
    }
    GroupsLookup *lookup = g_new(GroupsLookup, 1);
    *lookup = (GroupsLookup){.done = done, .data = data};
    list_append(&question->lookups, &lookup->link);
    return lookup;
}

GroupsLookup *groups_inquire(Groups *groups, const char *user, GroupsFunc done, void *data,
                             GError **error)
{
    if (groups->inquiries >= GROUPS_MAX_INQUIRIES) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT,
                    "cannot look up the groups of %s: %d such questions are waiting", user,
                    GROUPS_MAX_INQUIRIES);
        return NULL;
    }
    GroupsLookup *lookup = groups_lookup(groups, user, done, data, error);
    if (lookup != NULL) {
        lookup->counted_in = &groups->inquiries;
        groups->inquiries++;
    }
    return lookup;
}

void groups_lookup_cancel(GroupsLookup *lookup)
{
    if (lookup == NULL) {
        return;
    }
    if (lookup->counted_in != NULL) {
        --*lookup->counted_in;
    }
    link_remove(&lookup->link);
    g_free(lookup);
}
