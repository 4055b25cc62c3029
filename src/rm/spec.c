#include "rm/spec.h"

#include "auth/credentials.h"
#include "core/hash.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "queueconf/placement.h"
#include "rm/asks.h"
#include "rm/bounds.h"

#include <string.h>

enum {
    MAX_TYPE_CHARACTERS = 20, /* Hadoop drops the rest too */
};

bool spec_check_launch(Arena *arena, const Pb__AppSpec *spec, GError **error)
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

bool spec_read_master(const ResourceManager *rm, Arena *arena, const Pb__AppSpec *spec,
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
    *label = placement_master_label(rm->conf, anywhere->label, spec->label_expression);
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

Submission spec_outline(const Conf *conf, const Pb__AppSpec *spec, AppId id)
{
    return (Submission){
        .id = id,
        .queue.name = spec->queue,
        .has_priority = spec->priority != NULL,
        .priority = priority_from_proto(spec->priority),
        .label = spec->label_expression,
        .keeps_containers = spec->keep_containers,
        .max_attempts = max_attempts_of(conf, spec),
        .failure_window_ms = CLAMP(spec->failures_validity_ms, 0, LONG_CEILING),
    };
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

AppRecord *spec_record(const Conf *conf, const Pb__AppSpec *spec, const char *master_label)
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
    };
    if (spec->has_log_context) {
        record->log_context = g_bytes_new(spec->log_context.data, spec->log_context.len);
    }
    return record;
}

void spec_note_default_label(Cluster *cluster, App *app)
{
    AppRecord *record = app_record(app);
    const Queue *queue =
        record->master_label[0] == '\0' && !app->unmanaged ? cluster_queue_of(cluster, app) : NULL;
    if (queue != NULL && queue->spec->default_label != NULL) {
        g_free(record->master_label);
        record->master_label = g_strdup(queue->spec->default_label);
    }
}
