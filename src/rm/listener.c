#include "rm/listener.h"

#include "os/log.h"
#include "proto/build.h"
#include "rm/audit.h"
#include "rm/bounds.h"
#include "rm/journal/roster.h"
#include "rm/launch.h"
#include "rm/log_status.h"
#include "rm/records.h"
#include "rm/tokens/renewer.h"

enum {
    MAX_LOGGED_DIAGNOSTICS = 1000,
};

static const char *for_the_log(const char *diagnostics)
{
    return proto_text(text_tail(diagnostics, MAX_LOGGED_DIAGNOSTICS));
}

static Journal *journal_of(const ResourceManager *rm)
{
    return rm->journal;
}

static Renewer *renewer_of(const ResourceManager *rm)
{
    return rm->renewer;
}

static void launch_master(void *rm, Attempt *attempt, const Container *container)
{
    log_info("starting the master of %s on %s", attempt_id_text(attempt->id).text,
             container->node->name);
    journal_note_attempt(journal_of(rm), attempt);
    launch_start(rm, attempt, container);
}

static void attempt_ended(void *rm, Attempt *attempt)
{
    if (attempt->state == ATTEMPT_FAILED) {
        log_info("%s failed: %s", attempt_id_text(attempt->id).text,
                 for_the_log(attempt->diagnostics));
    }
    journal_note_attempt(journal_of(rm), attempt);
    launch_cancel(attempt);
    attempt_record_free(g_steal_pointer(&attempt->edge));
}

static void container_started(void *rm, const Container *container)
{
    log_status_expect(rm, container->app, container->node);
}

static void app_changed(void *rm, App *app)
{
    journal_note_app(journal_of(rm), app);
    renewer_note_app(renewer_of(rm), app);
    if (app_has_ended(app)) {
        const char *diagnostics = for_the_log(app->diagnostics);
        log_info("%s is %s, with the result %s%s%s", app_id_text(app->id).text,
                 app_state_name(app->state), app_result_name(app->result),
                 diagnostics[0] != '\0' ? ": " : "", diagnostics);
        rm_audit_app_end(((const ResourceManager *)rm)->daemon, app);
        /* History has no use for it, and it holds the user's credentials. */
        g_clear_pointer(&app_record(app)->spec, g_bytes_unref);
    } else if (app->state != APP_FINISHING) {
        log_info("%s of %s is %s in %s", app_id_text(app->id).text, app->user,
                 app_state_name(app->state), app->queue);
    }
}

static void app_amended(void *rm, App *app)
{
    journal_note_app(journal_of(rm), app);
}

static void node_changed(void *rm, Node *node)
{
    roster_note(journal_of(rm), node);
    if (node->state == NODE_UNHEALTHY) {
        log_warn("node %s is UNHEALTHY: %s", node->name, for_the_log(node->health_report));
    } else {
        log_at(node->state == NODE_LOST ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "node %s is %s",
               node->name, node_state_name(node->state));
    }
}

static void container_preempted(G_GNUC_UNUSED void *rm, const Container *container,
                                const App *claimant, PreemptionRule rule)
{
    log_info("preempting %s of %s on %s, for %s of %s (rule %s)",
             container_id_text(container->id).text, container->app->queue, container->node->name,
             app_id_text(claimant->id).text, claimant->queue, preemption_rule_name(rule));
}

static void app_forgotten(G_GNUC_UNUSED void *rm, App *app)
{
    app_record_free(g_steal_pointer(&app->edge));
}

static void node_forgotten(void *rm, Node *node)
{
    roster_forget(journal_of(rm), node->name);
    node_record_free(g_steal_pointer(&node->edge));
}

ClusterListener listener_of(ResourceManager *rm)
{
    return (ClusterListener){
        .launch_master = launch_master,
        .attempt_ended = attempt_ended,
        .app_changed = app_changed,
        .app_amended = app_amended,
        .node_changed = node_changed,
        .container_started = container_started,
        .container_preempted = container_preempted,
        .app_forgotten = app_forgotten,
        .node_forgotten = node_forgotten,
        .context = rm,
    };
}
