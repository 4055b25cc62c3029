/* Weft's own routes for preemption: the plans in progress, and which queues are safe from it. */
#include "rm/rest/amounts.h"
#include "rm/rest/internal.h"

enum {
    MAX_PLANS_SHOWN = 1000
};

static void write_switch(Writer *writer, const Cluster *cluster)
{
    const PreemptionPlan *plan = &cluster_plan(cluster)->preemption;
    writer_document(writer, "preemption");
    writer_bool(writer, "enabled", plan->enabled);
    writer_string(writer, "setting", cluster_preemption_switch(cluster));
    writer_bool(writer, "observeOnly", plan->observe_only);
}

static void write_plan(Writer *writer, const Cluster *cluster, const EvictionReport *plan,
                       int64_t now)
{
    writer_object(writer, NULL);
    writer_string(writer, "application", app_id_text(plan->claimant).text);
    writer_string(writer, "queue", plan->queue);
    write_size(writer, cluster, "size", &plan->size);
    writer_string(writer, "rule", preemption_rule_name(plan->rule));
    writer_string(writer, "node", plan->node);
    if (!plan->is_observed) {
        writer_int(writer, "remainingMillis", MAX(plan->due - now, 0));
    }
    writer_array(writer, "victims");
    for (size_t i = 0; i < plan->victim_count; i++) {
        const VictimReport *victim = &plan->victims[i];
        writer_object(writer, NULL);
        writer_string(writer, "container", container_id_text(victim->id).text);
        writer_string(writer, "queue", victim->queue);
        write_size(writer, cluster, "size", &victim->size);
        writer_bool(writer, "master", victim->is_master);
        writer_end(writer);
    }
    writer_end(writer);
    writer_end(writer);
}

static bool may_view_id(ResourceManager *rm, const Caller *caller, AppId id)
{
    const App *app = cluster_find_app(rm->cluster, id);
    return app != NULL && access_may_view(rm, caller, app);
}

/* Where lists are filtered, a plan shows to those who may view any application that it touches. */
static bool may_see(ResourceManager *rm, const Caller *caller, const EvictionReport *plan)
{
    bool may = !conf_bool(rm->conf, SETTING_FILTER_APPS_BY_USER) ||
               may_view_id(rm, caller, plan->claimant);
    for (size_t i = 0; !may && i < plan->victim_count; i++) {
        may = may_view_id(rm, caller, plan->victims[i].id.attempt.app);
    }
    return may;
}

bool rest_get_preemption(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    ResourceManager *rm = context;
    Caller caller = rest_caller(request);
    size_t total;
    g_autoptr(GPtrArray) plans = cluster_list_evictions(rm->cluster, MAX_PLANS_SHOWN, &total);
    Writer *writer = http_writer(request);
    write_switch(writer, rm->cluster);
    writer_int(writer, "containersPreempted", cluster_totals(rm->cluster).containers_preempted);
    writer_int(writer, "planCount", (int64_t)total);
    writer_array(writer, "plans");
    for (guint i = 0; i < plans->len; i++) {
        if (may_see(rm, &caller, plans->pdata[i])) {
            write_plan(writer, rm->cluster, plans->pdata[i], loop_now(rm->loop));
        }
    }
    http_reply(request, STATUS_OK);
    return true;
}

static void write_protection(Writer *writer, const char *name, Protection protection)
{
    writer_object(writer, name);
    writer_bool(writer, "protected", protection.is_protected);
    writer_string(writer, "setting", protection.setting);
    writer_end(writer);
}

bool rest_get_protections(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    Cluster *cluster = ((const ResourceManager *)context)->cluster;
    Writer *writer = http_writer(request);
    write_switch(writer, cluster);
    writer_array(writer, "queues");
    for (const Queue *queue = cluster_root(cluster); queue != NULL; queue = queue_next(queue)) {
        const QueueSpec *spec = queue->spec;
        writer_object(writer, NULL);
        writer_string(writer, "queuePath", spec->path);
        write_protection(writer, "fromOthers",
                         (Protection){spec->preemption_disabled, spec->protection_setting});
        if (cluster_plan(cluster)->preemption.within_queues) {
            write_protection(writer, "fromItself", queue_spec_inner_protection(spec));
        }
        writer_end(writer);
    }
    http_reply(request, STATUS_OK);
    return true;
}
