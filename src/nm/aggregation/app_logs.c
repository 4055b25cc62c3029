#include "nm/aggregation/app_logs.h"

#include "logs/writer.h"
#include "nm/aggregation/aggregation.h"
#include "nm/app_tokens.h"
#include "nm/keep.h"
#include "os/log.h"
#include "proto/build.h"

enum {
    FIRST_RETRY_MS = 1000,
    MAX_RETRY_MS = 5 * 60 * 1000,
    /* FAILED is final to a ResourceManager, so a short outage must not be reported as that. */
    TRIES_BEFORE_FAILED = 5,
};

struct AppLogs {
    Aggregation *aggregation;
    NmApp *app;

    /* These are stored. */
    GBytes *context; /* its LogContext; NULL until a container has told it */
    char *modify_acl;
    GArray *masters;      /* ContainerIds */
    GHashTable *unwanted; /* ContainerIds that the policy has refused */
    GBytes *marks;
    bool is_uploaded;

    LogPolicy policy;
    bool rolls;
    GArray *ended; /* ContainerIds for the next rolling upload; the last finds any that are lost */
    Timer *timer;

    Upload *upload;
    bool is_last;     /* that upload; a rolling one stays so if the application ends meanwhile */
    guint ended_sent; /* to it */

    int failures; /* of the last upload */
    bool is_over; /* there will be no other */
    int64_t retry_ms;
};

static void begin_upload(void *data);

static const char *name_of(Arena *arena, const ContainerId *id)
{
    return arena_strdup(arena, container_id_text(*id).text);
}

static void keep_logs(const AppLogs *logs)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__KeptLogs *kept = proto_new(arena, kept_logs);
    kept->context = blob_of_bytes(logs->context);
    kept->modify_acl = logs->modify_acl;
    kept->marks = blob_of_bytes(logs->marks);
    /* A daemon that stops uploads the logs of running applications, and they may come back. */
    kept->is_uploaded = logs->is_uploaded && logs->app->finish_time != 0;
    for (guint i = 0; i < logs->masters->len; i++) {
        proto_append(arena, kept, masters,
                     name_of(arena, &g_array_index(logs->masters, ContainerId, i)));
    }
    state_put(logs->app->nm->state, KEPT_LOGS, app_id_text(logs->app->id).text, kept);
}

static bool is_wanted(const AppLogs *logs, ContainerId id, int exit_status)
{
    bool is_master = false;
    for (guint i = 0; i < logs->masters->len; i++) {
        is_master |= container_id_equal(&g_array_index(logs->masters, ContainerId, i), &id);
    }
    return log_policy_wants(&logs->policy, id, is_master, exit_status);
}

/* How long logs stay on the node once they are uploaded. */
static int64_t afterlife_ms(const NodeManager *nm)
{
    int64_t delay_secs = conf_int(nm->conf, SETTING_NM_DELETE_DELAY_SECS);
    return conf_bool(nm->conf, SETTING_NM_LOG_CLEANUP) && delay_secs >= 0 ? delay_secs * 1000
                                                                          : nm_log_retention_ms(nm);
}

static void name_containers(AppLogs *logs, Pb__SendTask *send, Arena *arena)
{
    g_autoptr(GList) unwanted = send->is_last ? g_hash_table_get_keys(logs->unwanted) : NULL;
    for (GList *each = unwanted; each != NULL; each = each->next) {
        proto_append(arena, send, unwanted, name_of(arena, each->data));
    }
    list_for_each (&logs->app->containers, NmContainer, in_app, container) {
        if (container->stage != STAGE_DONE && is_wanted(logs, container->id, 0)) {
            proto_append(arena, send, running, name_of(arena, &container->id));
        }
    }
    for (guint i = 0; i < logs->ended->len; i++) {
        proto_append(arena, send, ended,
                     name_of(arena, &g_array_index(logs->ended, ContainerId, i)));
    }
    logs->ended_sent = logs->ended->len;
}

static void describe(Pb__UploadTask *task, Arena *arena, void *data)
{
    AppLogs *logs = data;
    const Aggregation *aggregation = logs->aggregation;
    const NmApp *app = logs->app;
    const NodeManager *nm = app->nm;
    g_autofree char *directory = log_layout_app_directory(aggregation->layout, app->user, app->id);
    proto_set(task, credentials, app_tokens_for_logs(nm->app_tokens, app->id, arena));
    Pb__SendTask *send = task->send = proto_new(arena, send_task);
    send->app = arena_strdup(arena, app_id_text(app->id).text);
    send->user = app->user;
    send->view_acl = app->view_acl;
    send->modify_acl = logs->modify_acl;
    for (const char *const *root = disks_all(nm->disks, DISKS_LOG); *root != NULL; root++) {
        proto_append(arena, send, log_roots, *root);
    }
    send->context = blob_of_bytes(logs->context);
    send->marks = blob_of_bytes(logs->marks);
    send->directory = arena_strdup(arena, directory);
    send->host = nm->address.host;
    send->port = nm->address.port;
    send->dated = aggregation->roll_interval_ms > 0;
    if (logs->rolls) {
        proto_set(send, max_files, aggregation->max_files);
    }
    send->compress = log_writer_compresses(nm->conf);
    send->remove = afterlife_ms(nm) == 0;
    send->is_last = logs->is_last;
    name_containers(logs, send, arena);
}

static void report(const AppLogs *logs, Pb__LogState state, const char *message)
{
    log_reports_set(logs->aggregation->reports, logs->app->id, state, message);
}

/* What was left out stays for as long as after a failure. */
static void conclude(AppLogs *logs, const char *message)
{
    const NodeManager *nm = logs->app->nm;
    logs->is_over = true;
    report(logs, PB__LOG_STATE__LOG_SUCCEEDED, message);
    registry_expire_logs(logs->app, logs->is_uploaded ? afterlife_ms(nm) : nm_log_retention_ms(nm));
}

static void plan_next(AppLogs *logs)
{
    if (logs->app->state == NM_APP_FINISHED) {
        begin_upload(logs); /* at once, lest a daemon that is stopping find nothing to wait for */
    } else {
        timer_start(logs->timer, logs->aggregation->roll_interval_ms);
    }
}

static void after_success(AppLogs *logs, const Pb__UploadResult *result)
{
    if (result->is_partial) {
        log_warn("%s", proto_text(result->report));
    } else if (result->report != NULL) {
        log_info("%s", result->report);
    }
    g_clear_pointer(&logs->marks, g_bytes_unref);
    logs->marks = g_bytes_new(result->marks.data, result->marks.len);
    g_array_remove_range(logs->ended, 0, logs->ended_sent);
    logs->is_uploaded = logs->is_last && !result->is_partial;
    keep_logs(logs);
    if (logs->is_last) {
        conclude(logs, proto_text(result->report));
    } else {
        report(logs, PB__LOG_STATE__LOG_RUNNING, proto_text(result->report));
        plan_next(logs);
    }
}

static void after_failure(AppLogs *logs, const char *cause)
{
    NmApp *app = logs->app;
    int64_t left_ms = registry_time_left(app, nm_log_retention_ms(app->nm));
    bool gives_up = logs->is_last && left_ms == 0;
    g_autofree char *message = g_strdup_printf(
        "Cannot upload the logs of %s from %s: %s. %s", app_id_text(app->id).text, app->nm->id,
        cause, gives_up ? "They are removed." : "They stay on the node, which tries again.");
    log_warn("%s", message);
    logs->failures += logs->is_last;
    report(logs,
           gives_up || logs->failures >= TRIES_BEFORE_FAILED
               ? PB__LOG_STATE__LOG_FAILED
               : PB__LOG_STATE__LOG_RUNNING_WITH_FAILURE,
           message);
    if (gives_up) {
        logs->is_over = true;
        registry_expire_logs(app, 0);
    } else if (logs->is_last) {
        timer_start(logs->timer, MIN(logs->retry_ms, left_ms));
        logs->retry_ms = MIN(2 * logs->retry_ms, MAX_RETRY_MS);
    } else {
        plan_next(logs);
    }
}

static void on_uploaded(const Pb__UploadResult *result, const char *failure, void *data)
{
    AppLogs *logs = data;
    logs->upload = NULL;
    if (failure == NULL) {
        after_success(logs, result);
    } else {
        after_failure(logs, failure);
    }
}

static void begin_upload(void *data)
{
    static const UploadSteps steps = {describe, on_uploaded};
    AppLogs *logs = data;
    logs->is_last = logs->app->state == NM_APP_FINISHED;
    logs->upload = uploads_add(logs->aggregation->uploads, logs->app->user, &steps, logs);
}

void app_logs_finish(AppLogs *logs)
{
    timer_stop(logs->timer);
    if (logs->is_uploaded) {
        conclude(logs, "");
    } else if (logs->upload == NULL) {
        report(logs, PB__LOG_STATE__LOG_RUNNING, "");
        begin_upload(logs);
    }
}

bool app_logs_are_due(const AppLogs *logs)
{
    return logs != NULL && !logs->is_over;
}

static void choose_policy(AppLogs *logs, const Pb__LogContext *context)
{
    const char *parameters = conf_text(logs->app->nm->conf, SETTING_NM_LOG_POLICY_PARAMETERS);
    LogPolicyKind kind = logs->aggregation->policy;
    if (context->policy_class != NULL && !log_policy_find(context->policy_class, &kind)) {
        log_warn("%s asks for the log policy %.300s, which is not built in, and gets the node's",
                 app_id_text(logs->app->id).text, context->policy_class);
    }
    logs->policy = log_policy_of(
        kind, context->policy_parameters != NULL ? context->policy_parameters : parameters);
}

static void set_wishes(AppLogs *logs, Blob bytes, const char *modify_acl)
{
    logs->context = g_bytes_new(bytes.data, bytes.len);
    logs->modify_acl = g_strdup(modify_acl);
    g_autoptr(Arena) arena = arena_new();
    const Pb__LogContext *context = proto_decode(arena, log_context, bytes, NULL);
    if (context == NULL) {
        return; /* the upload fails, and says why */
    }
    choose_policy(logs, context);
    logs->rolls = logs->aggregation->roll_interval_ms > 0 && context->rolled_include[0] != '\0';
    if (logs->rolls) {
        plan_next(logs);
    }
}

void app_logs_add_container(AppLogs *logs, const ContainerClaims *claims, const LaunchPlan *plan)
{
    if (logs == NULL || (logs->context != NULL && !claims->is_master)) {
        return;
    }
    if (logs->context == NULL) {
        set_wishes(logs, claims->log_context, plan->modify_acl);
    }
    g_array_append_vals(logs->masters, &claims->id, claims->is_master);
    keep_logs(logs);
}

bool app_logs_restore_unwanted(AppLogs *logs, ContainerId id)
{
    if (logs != NULL) {
        g_hash_table_add(logs->unwanted, g_memdup2(&id, sizeof id));
    }
    return logs != NULL;
}

void app_logs_container_done(AppLogs *logs, const NmContainer *container)
{
    if (logs == NULL) {
        return;
    }
    if (!is_wanted(logs, container->id, container->exit_status)) {
        app_logs_restore_unwanted(logs, container->id);
        keep_memory(container->nm, KEPT_UNWANTED_LOGS, container_id_text(container->id), 0);
    } else if (logs->rolls) {
        g_array_append_val(logs->ended, container->id);
    }
}

bool app_logs_restore(AppLogs *logs, const Pb__KeptLogs *kept)
{
    if (logs == NULL || kept == NULL || logs->context != NULL) {
        return false;
    }
    set_wishes(logs, kept->context, kept->modify_acl);
    logs->marks = g_bytes_new(kept->marks.data, kept->marks.len);
    logs->is_uploaded = kept->is_uploaded;
    for (size_t i = 0; i < kept->n_masters; i++) {
        ContainerId id;
        if (container_id_parse(kept->masters[i], &id, NULL)) {
            g_array_append_val(logs->masters, id);
        }
    }
    return true;
}

void app_logs_forget(AppLogs *logs)
{
    if (logs == NULL) {
        return;
    }
    keep_no_longer(logs->app->nm, KEPT_LOGS, app_id_text(logs->app->id));
    g_autoptr(GList) unwanted = g_hash_table_get_keys(logs->unwanted);
    for (GList *each = unwanted; each != NULL; each = each->next) {
        keep_no_longer(logs->app->nm, KEPT_UNWANTED_LOGS,
                       container_id_text(*(ContainerId *)each->data));
    }
}

AppLogs *app_logs_new(NmApp *app)
{
    if (app->nm->aggregation == NULL) {
        return NULL;
    }
    AppLogs *logs = g_new(AppLogs, 1);
    *logs = (AppLogs){
        .aggregation = app->nm->aggregation,
        .app = app,
        .masters = g_array_new(FALSE, FALSE, sizeof(ContainerId)),
        .unwanted = g_hash_table_new_full(container_id_hash, container_id_equal, g_free, NULL),
        .policy = {.kind = LOGS_OF_ALL}, /* for one whose masters were not stored */
        .ended = g_array_new(FALSE, FALSE, sizeof(ContainerId)),
        .timer = timer_new(app->nm->loop, begin_upload, logs),
        .retry_ms = FIRST_RETRY_MS,
    };
    return logs;
}

void app_logs_free(AppLogs *logs)
{
    if (logs == NULL) {
        return;
    }
    upload_cancel(logs->upload);
    timer_free(logs->timer);
    g_array_unref(logs->ended);
    g_clear_pointer(&logs->marks, g_bytes_unref);
    g_hash_table_unref(logs->unwanted);
    g_array_unref(logs->masters);
    g_free(logs->modify_acl);
    g_clear_pointer(&logs->context, g_bytes_unref);
    g_free(logs);
}
