/* Submission: from the spec that a client sent to an application of the cluster. */
#include "rm/apps.h"

#include "auth/credentials.h"
#include "core/hash.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "proto/launch.pb-c.h"
#include "queueconf/placement.h"
#include "rm/asks.h"
#include "rm/bounds.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_TYPE_CHARACTERS = 20, /* Hadoop drops the rest too */
};

static bool is_printable_ascii(const char *text)
{
    while (g_ascii_isprint(*text)) {
        text++;
    }
    return *text == '\0';
}

static bool check_tags(const Conf *conf, const Pb__AppSpec *spec, GError **error)
{
    int64_t max_count = conf_int(conf, SETTING_MAX_APP_TAGS);
    if ((int64_t)spec->n_tags > max_count) {
        return fail(error, ERROR_LIMIT, "an application may have at most %" PRId64 " tags (%s)",
                    max_count, setting_name(SETTING_MAX_APP_TAGS));
    }
    size_t max_length = (size_t)conf_int(conf, SETTING_MAX_APP_TAG_LENGTH);
    for (size_t i = 0; i < spec->n_tags; i++) {
        if (!check_length("a tag", spec->tags[i], max_length, error)) {
            return false;
        }
        if (!is_printable_ascii(spec->tags[i])) {
            return fail(error, ERROR_INVALID, "the tag '%s' is not printable ASCII", spec->tags[i]);
        }
    }
    return true;
}

static bool check_launch(Arena *arena, const Pb__AppSpec *spec, GError **error)
{
    const Pb__LaunchSpec *launch = spec->master_launch;
    if (launch == NULL) {
        return spec->unmanaged ||
               fail(error, ERROR_INVALID, "the application does not say how to start its master");
    }
    for (size_t i = 0; i < launch->n_acls; i++) {
        if (!check_length("an access control list", launch->acls[i]->acl, MAX_ACL_BYTES, error)) {
            return false;
        }
    }
    return credentials_decode(arena, launch->credentials, error) != NULL;
}

static bool check_spec(const Conf *conf, Arena *arena, const Pb__AppSpec *spec, GError **error)
{
    if (spec->has_reservation) {
        return fail(error, ERROR_UNSUPPORTED, "Weft does not support the reservation system");
    }
    if (spec->log_context.len > MAX_LOG_CONTEXT_BYTES) {
        return fail(error, ERROR_LIMIT, "the log aggregation context is longer than %d bytes",
                    MAX_LOG_CONTEXT_BYTES);
    }
    return check_length("the application's name", spec->name, MAX_APP_NAME_BYTES, error) &&
           check_length("the queue's name", spec->queue, MAX_NAME_BYTES, error) &&
           check_length("the label expression", spec->label_expression, MAX_NAME_BYTES, error) &&
           check_tags(conf, spec, error) && check_launch(arena, spec, error);
}

static bool read_lifetime(const Pb__AppSpec *spec, Submission *submission, GError **error)
{
    for (size_t i = 0; i < spec->n_timeouts; i++) {
        submission->lifetime_s = MIN(spec->timeouts[i]->seconds, LONG_CEILING);
        if (submission->lifetime_s <= 0) {
            return fail(error, ERROR_INVALID, "a lifetime of %" PRId64 " seconds is not positive",
                        submission->lifetime_s);
        }
    }
    return true;
}

static const AskLine *find_anywhere_line(const Submission *submission, GError **error)
{
    const AskLine *found = NULL;
    int count = 0;
    for (size_t i = 0; i < submission->master_lines; i++) {
        if (strcmp(submission->master[i].place, "*") == 0) {
            found = &submission->master[i];
            count++;
        }
    }
    if (count != 1) {
        g_set_error(error, WEFT_ERROR, ERROR_BAD_ASK,
                    "Invalid resource request: the master needs one request for \"*\", not %d",
                    count);
        return NULL;
    }
    return found;
}

/* Also gives the master's label expression, which may be NULL. */
static bool read_master_ask(const ResourceManager *rm, Arena *arena, const Pb__AppSpec *spec,
                            Submission *submission, const char **label, GError **error)
{
    if (spec->unmanaged) {
        return true;
    }
    Pb__Ask *plain = proto_new(arena, ask);
    plain->place = "*";
    plain->resource = spec->master_resource;
    bool is_plain = spec->n_master_asks == 0;
    submission->master_lines = is_plain ? 1 : spec->n_master_asks;
    AskLine *lines = ask_lines_from_proto(arena, rm->types, is_plain ? &plain : spec->master_asks,
                                          submission->master_lines, error);
    submission->master = lines;
    const AskLine *anywhere = lines != NULL ? find_anywhere_line(submission, error) : NULL;
    if (anywhere == NULL) {
        return false;
    }
    for (size_t i = 0; i < submission->master_lines; i++) {
        lines[i].priority = 0; /* Hadoop's for every master, whatever was asked */
    }
    const char *by_default = conf_text(rm->conf, SETTING_MASTER_DEFAULT_LABEL);
    *label = anywhere->label;
    if (proto_text(*label)[0] == '\0') {
        *label = *by_default != '\0' ? by_default : spec->label_expression;
    }
    lines[anywhere - lines].label = *label;
    return true;
}

static int max_attempts_of(const Conf *conf, const Pb__AppSpec *spec)
{
    if (spec->max_attempts <= 0) {
        return (int)conf_int(conf, SETTING_AM_MAX_ATTEMPTS);
    }
    return (int)MIN(spec->max_attempts, conf_int(conf, SETTING_AM_GLOBAL_MAX_ATTEMPTS));
}

static char **distinct_tags(const Conf *conf, const Pb__AppSpec *spec)
{
    bool to_lower = conf_bool(conf, SETTING_LOWERCASE_APP_TAGS);
    g_autoptr(GHashTable) seen = string_table_new(g_free, NULL);
    g_autoptr(GStrvBuilder) tags = g_strv_builder_new();
    for (size_t i = 0; i < spec->n_tags; i++) {
        char *tag = to_lower ? g_ascii_strdown(spec->tags[i], -1) : g_strdup(spec->tags[i]);
        if (g_hash_table_add(seen, tag)) {
            g_strv_builder_add(tags, tag);
        }
    }
    return g_strv_builder_end(tags);
}

static char *shortened_type(const char *type)
{
    g_autofree char *valid = g_utf8_make_valid(type, -1);
    glong length = g_utf8_strlen(valid, -1);
    return g_utf8_substring(valid, 0, MIN(length, MAX_TYPE_CHARACTERS));
}

static const char *acl_for(const Pb__LaunchSpec *launch, Pb__AppAcl__Access access)
{
    const char *acl = "";
    for (size_t i = 0; launch != NULL && i < launch->n_acls; i++) {
        if (launch->acls[i]->has_access && launch->acls[i]->access == access) {
            acl = launch->acls[i]->acl;
        }
    }
    return acl;
}

static AppRecord *record_of(const Conf *conf, const Pb__AppSpec *spec, Blob bytes,
                            const char *master_label)
{
    AppRecord *record = g_new(AppRecord, 1);
    *record = (AppRecord){
        .name = g_strdup(spec->name),
        .type = shortened_type(spec->type),
        .tags = distinct_tags(conf, spec),
        .label = g_strdup(proto_text(spec->label_expression)),
        .master_label = g_strdup(proto_text(master_label)),
        .view_acl = g_strdup(acl_for(spec->master_launch, PB__APP_ACL__ACCESS__VIEW)),
        .modify_acl = g_strdup(acl_for(spec->master_launch, PB__APP_ACL__ACCESS__MODIFY)),
        .spec = g_bytes_new(bytes.data, bytes.len),
    };
    if (spec->has_log_context) {
        record->log_context = g_bytes_new(spec->log_context.data, spec->log_context.len);
    }
    return record;
}

typedef struct {
    const ResourceManager *rm;
    const Caller *caller;
    bool has_priority;
    const char *const *tags;
} Submitter;

static bool admit_submission(void *context, const Queue *queue, int32_t *priority, GError **error)
{
    const Submitter *who = context;
    if (!who->has_priority) {
        access_default_priority(who->rm, who->caller, queue, priority);
    }
    const Cluster *cluster = who->rm->cluster;
    if (placement_workflow_priority(cluster_plan(cluster), queue, who->tags, priority)) {
        *priority = MIN(*priority, cluster_config(cluster)->max_priority);
    }
    return access_check_submit(who->rm, who->caller, queue, error) &&
           access_check_priority(who->rm, who->caller, queue, *priority, error);
}

/* For reports: a master with no expression has that of its queue, which is NULL if it failed. */
static void note_default_label(AppRecord *record, const Queue *queue)
{
    if (queue != NULL && queue->spec->default_label != NULL) {
        g_free(record->master_label);
        record->master_label = g_strdup(queue->spec->default_label);
    }
}

static App *submit_new(ResourceManager *rm, const Caller *caller, Arena *arena,
                       const Pb__AppSpec *spec, Blob bytes, AppId id, GError **error)
{
    Submission submission = {
        .id = id,
        .user = caller->user,
        .has_priority = spec->priority != NULL,
        .priority = priority_from_proto(spec->priority),
        .label = spec->label_expression,
        .keeps_containers = spec->keep_containers,
        .max_attempts = max_attempts_of(rm->conf, spec),
        .failure_window_ms = CLAMP(spec->failures_validity_ms, 0, LONG_CEILING),
    };
    const char *master_label = NULL;
    if (!check_spec(rm->conf, arena, spec, error) || !read_lifetime(spec, &submission, error) ||
        !read_master_ask(rm, arena, spec, &submission, &master_label, error)) {
        return NULL;
    }
    const Applicant applicant = {caller->user, caller->groups, spec->name, spec->queue};
    g_autofree char *queue = placement_choose_queue(rm->cluster, &applicant, error);
    if (queue == NULL) {
        return NULL;
    }
    AppRecord *record = record_of(rm->conf, spec, bytes, master_label);
    Submitter submitter = {rm, caller, submission.has_priority, (const char *const *)record->tags};
    submission.queue = (QueueChoice){queue, admit_submission, &submitter};
    submission.edge = record;
    App *app = cluster_submit(rm->cluster, &submission, rm_event_time(rm), error);
    if (app == NULL) {
        app_record_free(record);
    } else if (master_label == NULL && !app->unmanaged) {
        note_default_label(record, cluster_queue_of(rm->cluster, app));
    }
    return app;
}

App *rm_submit(ResourceManager *rm, const Caller *caller, Blob spec, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__AppSpec *decoded = proto_decode(arena, app_spec, spec, error);
    AppId id;
    if (decoded == NULL || !app_id_from_proto(decoded->app, &id, error) ||
        !check_length("the user's name", caller->user, MAX_NAME_BYTES, error)) {
        return NULL;
    }
    App *earlier = cluster_find_app(rm->cluster, id);
    return earlier != NULL ? earlier : submit_new(rm, caller, arena, decoded, spec, id, error);
}
