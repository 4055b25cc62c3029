/* Submission: from the spec that a client sent to an application of the cluster. */
#include "rm/apps.h"

#include "proto/convert.h"
#include "proto/launch.pb-c.h"
#include "queueconf/placement.h"
#include "rm/bounds.h"
#include "rm/journal/journal.h"
#include "rm/spec.h"
#include "rm/tokens/renewer.h"

#include <inttypes.h>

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

static bool check_spec(const Conf *conf, Arena *arena, const Pb__AppSpec *spec, GError **error)
{
    if (spec->has_reservation) {
        return fail(error, ERROR_UNSUPPORTED, "Weft does not support the reservation system");
    }
    if (spec->log_context.len > MAX_LOG_CONTEXT_BYTES) {
        return fail(error, ERROR_LIMIT, "the log aggregation context is longer than %d bytes",
                    MAX_LOG_CONTEXT_BYTES);
    }
    /* Stored as it is, it would keep Hadoop's ResourceManager from taking over. */
    if (proto_decode(arena, log_context, spec->log_context, NULL) == NULL) {
        return fail(error, ERROR_INVALID, "the log aggregation context is malformed");
    }
    return check_length("the application's name", spec->name, MAX_APP_NAME_BYTES, error) &&
           check_length("the queue's name", spec->queue, MAX_NAME_BYTES, error) &&
           check_length("the label expression", spec->label_expression, MAX_NAME_BYTES, error) &&
           check_tags(conf, spec, error) && spec_check_launch(arena, spec, error);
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

static App *submit_new(ResourceManager *rm, const Caller *caller, Arena *arena,
                       const Pb__AppSpec *spec, Blob bytes, AppId id, GError **error)
{
    Submission submission = spec_outline(rm->conf, spec, id);
    submission.user = caller->user;
    const char *master_label = NULL;
    if (!check_spec(rm->conf, arena, spec, error) || !read_lifetime(spec, &submission, error) ||
        !spec_read_master(rm, arena, spec, &submission, &master_label, error) ||
        !renewer_check_spec(rm->renewer, spec, error) ||
        !journal_check_spec(rm->journal, bytes.len, error)) {
        return NULL;
    }
    const Applicant applicant = {caller->user, caller->groups, spec->name, spec->queue};
    g_autofree char *queue = placement_choose_queue(rm->cluster, &applicant, error);
    if (queue == NULL) {
        return NULL;
    }
    AppRecord *record = spec_record(rm->conf, spec, master_label);
    record->spec = g_bytes_new(bytes.data, bytes.len);
    record->real_user = g_strdup(caller->real_user);
    Submitter submitter = {access_entrant(rm, caller), rm->cluster, submission.has_priority,
                           (const char *const *)record->tags};
    submission.queue = (QueueChoice){queue, rights_admit, &submitter};
    submission.edge = record;
    App *app = cluster_submit(rm->cluster, &submission, rm_event_time(rm), error);
    if (app == NULL) {
        app_record_free(record);
    } else {
        spec_note_default_label(rm->cluster, app);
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
    if (earlier != NULL || !journal_check_absent(rm->journal, id, error)) {
        return earlier;
    }
    return submit_new(rm, caller, arena, decoded, spec, id, error);
}
