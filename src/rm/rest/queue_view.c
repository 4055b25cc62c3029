#include "rm/rest/queue_view.h"

#include "queueconf/written.h"
#include "rm/describe.h"
#include "rm/rest/amounts.h"

#include <string.h>

static const char *const order_names[] = {
    [ORDER_FIFO] = "fifo",
    [ORDER_FAIR] = "fair",
    [ORDER_FAIR_BY_SIZE] = "fair",
    [ORDER_UTILIZATION] = "utilization",
    [ORDER_QUEUE_PRIORITY] = "priority-utilization",
};

static const char *const creation_names[] = {
    [CREATE_NOTHING] = "off",
    [CREATE_MANAGED] = "legacy",
    [CREATE_FLEXIBLE] = "flexible",
};

static const struct {
    const char *mode;
    const char *suffix;
} portion_names[] = {
    [PORTION_PERCENT] = {"percentage", "%"},
    [PORTION_WEIGHT] = {"weight", "w"},
    [PORTION_ABSOLUTE] = {"absolute", ""},
};

static const struct {
    const char *member;
    const char *prefix; /* of its settings' names */
} template_names[] = {
    [TEMPLATE_MANAGED] = {"leafQueueTemplate", "leaf-queue-template."},
    [TEMPLATE_FLEXIBLE] = {"autoQueueTemplateProperties", ""},
    [TEMPLATE_FLEXIBLE_PARENT] = {"autoQueueParentTemplateProperties", ""},
    [TEMPLATE_FLEXIBLE_LEAF] = {"autoQueueLeafTemplateProperties", ""},
};

/* Shares */

static Portion guarantee_of(const Share *share, int type)
{
    return share->spec != NULL ? share->spec->guarantee[type] : (Portion){PORTION_PERCENT, 0};
}

static const char *share_mode(const Share *share, const ResourceTypes *types)
{
    PortionKind kind = guarantee_of(share, RESOURCE_MEMORY).kind;
    for (int type = 0; type < types->count; type++) {
        if (guarantee_of(share, type).kind != kind) {
            return "mixed";
        }
    }
    return portion_names[kind].mode;
}

static double master_fraction(const Share *share)
{
    return share->spec != NULL && share->queue->spec->is_leaf ? share->spec->master_fraction : 0;
}

static void write_fractions(Writer *writer, const Cluster *cluster, const Share *share)
{
    Portion portion = guarantee_of(share, RESOURCE_MEMORY);
    bool is_weighted = portion.kind == PORTION_WEIGHT;
    writer_float(writer, "capacity", 100 * describe_capacity(cluster, share));
    writer_float(writer, "usedCapacity", 100 * share_used_capacity(share));
    writer_float(writer, "maxCapacity", 100 * share->max_capacity);
    writer_float(writer, "absoluteCapacity", 100 * share->absolute_capacity);
    writer_float(writer, "absoluteMaxCapacity", 100 * share->absolute_max_capacity);
    writer_float(writer, "absoluteUsedCapacity", 100 * MIN(share_absolute_used_capacity(share), 1));
    writer_float(writer, "weight", is_weighted ? portion.value : -1);
    writer_float(writer, "normalizedWeight",
                 is_weighted && cluster_plan(cluster)->legacy_mode ? share->capacity : 0);
}

/* As Java prints a double: "25.0%". The caller frees it. */
static char *portion_text(Portion portion)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, "%.15g", portion.value);
    return g_strconcat(number, strpbrk(number, ".e") == NULL ? ".0" : "",
                       portion_names[portion.kind].suffix, NULL);
}

static void write_capacity_vector(Writer *writer, const Share *share, const ResourceTypes *types)
{
    g_autoptr(GString) vector = g_string_new(NULL);
    writer_object(writer, "queueCapacityVectorInfo");
    writer_list(writer, "capacityVectorEntries");
    for (int type = 0; type < types->count; type++) {
        const char *name = types->type[type].name;
        g_autofree char *value = portion_text(guarantee_of(share, type));
        g_string_append_printf(vector, "%s%s=%s", type > 0 ? "," : "", name, value);
        writer_object(writer, NULL);
        writer_string(writer, "resourceName", name);
        writer_string(writer, "resourceValue", value);
        writer_end(writer);
    }
    writer_end(writer);
    writer_printf(writer, "configuredCapacityVector", "[%s]", vector->str);
    writer_end(writer);
}

/* Writes one item of a list by partition. `user` is NULL for the whole queue. */
typedef void ShareWriter(Writer *writer, const Cluster *cluster, const Queue *queue,
                         const User *user, int partition);

static const char *partition_name(const Cluster *cluster, int partition)
{
    return cluster_partition(cluster, partition).name;
}

static void write_capacities(Writer *writer, const Cluster *cluster, const Queue *queue,
                             const User *user G_GNUC_UNUSED, int partition)
{
    const ResourceTypes *types = &cluster_config(cluster)->types;
    const Share *share = queue_share(queue, partition);
    Resource least =
        describe_absolute_amounts(share->spec != NULL ? share->spec->guarantee : NULL, types);
    Resource most =
        describe_absolute_amounts(share->spec != NULL ? share->spec->maximum : NULL, types);
    writer_object(writer, NULL);
    writer_string(writer, "partitionName", partition_name(cluster, partition));
    write_capacity_vector(writer, share, types);
    write_fractions(writer, cluster, share);
    writer_float(writer, "maxAMLimitPercentage", 100 * master_fraction(share));
    write_resource(writer, cluster, "configuredMinResource", &least);
    write_resource(writer, cluster, "configuredMaxResource", &most);
    write_resource(writer, cluster, "effectiveMinResource", &share->guarantee);
    write_resource(writer, cluster, "effectiveMaxResource", &share->maximum);
    writer_end(writer);
}

static void write_usage(Writer *writer, const Cluster *cluster, const Queue *queue,
                        const User *user, int partition)
{
    const Share *share = queue_share(queue, partition);
    LeafLimits limits = queue->spec->is_leaf ? share_limits(share, user) : (LeafLimits){0};
    PartitionUsage usage = {.partition = partition_name(cluster, partition),
                            .of_parent = !queue->spec->is_leaf};
    if (user != NULL) {
        const UserShare *own = user_find_share(user, share);
        if (own != NULL) {
            usage.used = own->used;
            usage.masters = own->masters;
        }
        usage.masters_limit = limits.user_masters;
    } else {
        usage.used = share->used;
        usage.reserved = share->reserved;
        usage.pending = share->pending;
        usage.masters = share->masters;
        usage.masters_limit = limits.masters;
        usage.user_masters_limit = limits.user_masters;
    }
    write_partition_usage(writer, cluster, &usage);
}

typedef struct {
    const char *name;
    const char *list_name;
    ShareWriter *write_item;
} PartitionList;

static const PartitionList capacities = {"capacities", "queueCapacitiesByPartition",
                                         write_capacities};
static const PartitionList usages = {"resources", "resourceUsagesByPartition", write_usage};

static void write_by_partition(Writer *writer, const Cluster *cluster, const Queue *queue,
                               const User *user, const PartitionList *list)
{
    writer_object(writer, list->name);
    writer_list(writer, list->list_name);
    for (int partition = 0; partition < cluster_partition_count(cluster); partition++) {
        const Share *share = queue_share(queue, partition);
        if (partition == DEFAULT_PARTITION || share->spec != NULL ||
            !resource_is_zero(&share->used)) {
            list->write_item(writer, cluster, queue, user, partition);
        }
    }
    writer_end(writer);
    writer_end(writer);
}

/* Leaves */

static void write_user(Writer *writer, const Cluster *cluster, const User *user)
{
    static const UserShare NOTHING = {0};
    const Share *leaf = queue_share(user->queue, DEFAULT_PARTITION);
    const UserShare *own = user_find_share(user, leaf);
    own = own != NULL ? own : &NOTHING;
    LeafLimits limits = share_limits(leaf, user);
    writer_object(writer, NULL);
    writer_string(writer, "username", user->name);
    write_resource(writer, cluster, "resourcesUsed", &own->used);
    writer_int(writer, "numPendingApplications", user->app_count - user->active_apps);
    writer_int(writer, "numActiveApplications", user->active_apps);
    write_resource(writer, cluster, "AMResourceUsed", &own->masters);
    write_resource(writer, cluster, "userResourceLimit", &limits.user);
    write_by_partition(writer, cluster, user->queue, user, &usages);
    writer_float(writer, "userWeight", user->weight);
    writer_bool(writer, "isActive", user->is_asking);
    writer_end(writer);
}

static bool is_managed(const Queue *queue)
{
    return queue->parent != NULL && queue->is_dynamic &&
           queue->parent->spec->creates == CREATE_MANAGED;
}

static void write_leaf(Writer *writer, const Cluster *cluster, const Queue *queue)
{
    const QueueSpec *spec = queue->spec;
    const Share *share = queue_share(queue, DEFAULT_PARTITION);
    LeafLimits limits = share_limits(share, NULL);
    writer_int(writer, "numActiveApplications", queue->active_apps);
    writer_int(writer, "numPendingApplications", queue->runnable_apps - queue->active_apps);
    writer_int(writer, "numContainers", share->container_count);
    writer_int(writer, "maxApplications", limits.max_apps);
    writer_int(writer, "maxApplicationsPerUser", limits.max_apps_per_user);
    writer_float(writer, "userLimit", spec->min_user_percent);
    writer_object(writer, "users");
    writer_list(writer, "user");
    list_for_each (&queue->users, User, in_queue, user) {
        write_user(writer, cluster, user);
    }
    writer_end(writer);
    writer_end(writer);
    writer_float(writer, "userLimitFactor", spec->user_limit_factor);
    writer_float(writer, "configuredMaxAMResourceLimit", master_fraction(share));
    write_resource(writer, cluster, "AMResourceLimit", &limits.masters);
    write_resource(writer, cluster, "usedAMResource", &share->masters);
    write_resource(writer, cluster, "userAMResourceLimit",
                   queue->app_count > 0 ? &limits.user_masters : &limits.masters);
    writer_bool(writer, "preemptionDisabled", spec->preemption_disabled);
    writer_bool(writer, "intraQueuePreemptionDisabled",
                queue_spec_inner_protection(spec).is_protected);
    writer_int(writer, "defaultPriority", spec->default_priority);
    writer_bool(writer, "isAutoCreatedLeafQueue", is_managed(queue));
    writer_int(writer, "maxApplicationLifetime", spec->max_lifetime_s);
    writer_int(writer, "defaultApplicationLifetime", spec->default_lifetime_s);
}

/* Any queue */

static void write_acl(Writer *writer, const char *access, const char *acl)
{
    writer_object(writer, NULL);
    writer_string(writer, "accessType", access);
    writer_string(writer, "accessControlList", acl != NULL ? acl : " ");
    writer_end(writer);
}

static void write_rights(Writer *writer, const QueuePlan *plan, const QueueSpec *spec)
{
    const char *priority_acl = queueconf_priority_acl_text(plan, spec);
    writer_list(writer, "nodeLabels");
    for (char **label = spec->accessible_labels; label != NULL && *label != NULL; label++) {
        writer_string(writer, NULL, *label);
    }
    writer_end(writer);
    writer_string(writer, "defaultNodeLabelExpression", spec->default_label);
    writer_object(writer, "queueAcls");
    writer_list(writer, "queueAcl");
    write_acl(writer, "ADMINISTER_QUEUE", spec->admin_acl);
    write_acl(writer, "APPLICATION_MAX_PRIORITY", priority_acl != NULL ? priority_acl : "*");
    write_acl(writer, "SUBMIT_APP", spec->submit_acl);
    writer_end(writer);
    writer_end(writer);
}

static void write_origin(Writer *writer, const Queue *queue)
{
    const char *method = is_managed(queue) ? "dynamicLegacy" : "dynamicFlexible";
    writer_string(writer, "creationMethod", queue->is_dynamic ? method : "static");
    writer_string(writer, "autoCreationEligibility", creation_names[queue->spec->creates]);
    writer_bool(writer, "autoCreateChildQueueEnabled", queue->spec->creates == CREATE_MANAGED);
}

static void write_templates(Writer *writer, const QueuePlan *plan, const QueueSpec *spec)
{
    for (TemplateKind kind = 0; kind < TEMPLATE_COUNT; kind++) {
        g_autoptr(GPtrArray) pairs =
            spec->is_leaf ? g_ptr_array_new() : queueconf_template(plan, spec, kind);
        writer_object(writer, template_names[kind].member);
        writer_list(writer, "property");
        for (guint i = 0; i < pairs->len; i += 2) {
            writer_object(writer, NULL);
            writer_printf(writer, "name", "%s%s", template_names[kind].prefix,
                          (const char *)pairs->pdata[i]);
            writer_string(writer, "value", pairs->pdata[i + 1]);
            writer_end(writer);
        }
        writer_end(writer);
        writer_end(writer);
    }
}

void write_queue_summary(Writer *writer, const Cluster *cluster, const Queue *queue)
{
    const Share *share = queue_share(queue, DEFAULT_PARTITION);
    writer_string(writer, "queuePath", queue->spec->path);
    writer_string(writer, "queueName", queue->spec->name);
    writer_string(writer, "queueType", queue->spec->is_leaf ? "leaf" : "parent");
    writer_string(writer, "state", queue_state_name(queue_state(queue)));
    write_fractions(writer, cluster, share);
    writer_int(writer, "numApplications", queue->app_count);
    writer_int(writer, "allocatedContainers", share->container_count);
    writer_int(writer, "reservedContainers", share->reserved_count);
    writer_int(writer, "pendingContainers", share->pending_count);
    write_resource(writer, cluster, "resourcesUsed", &share->used);
    write_resource(writer, cluster, "minEffectiveCapacity", &share->guarantee);
    write_resource(writer, cluster, "maxEffectiveCapacity", &share->maximum);
}

void write_queue_details(Writer *writer, const Cluster *cluster, const Queue *queue, int64_t now)
{
    const ResourceTypes *types = &cluster_config(cluster)->types;
    const QueueSpec *spec = queue->spec;
    const Share *share = queue_share(queue, DEFAULT_PARTITION);
    Resource largest = cluster_largest_container(cluster, queue, now);
    if (queue->parent == NULL) {
        write_capacity_vector(writer, share, types);
    }
    write_by_partition(writer, cluster, queue, NULL, &capacities);
    write_by_partition(writer, cluster, queue, NULL, &usages);
    writer_string(writer, "mode", share_mode(share, types));
    writer_bool(writer, "isAbsoluteResource",
                guarantee_of(share, RESOURCE_MEMORY).kind == PORTION_ABSOLUTE);
    writer_int(writer, "maxParallelApps", spec->max_parallel_apps);
    write_resource(writer, cluster, "maximumAllocation", &largest);
    writer_bool(writer, "hideReservationQueues", spec->reservable);
    writer_int(writer, "queuePriority", spec->priority);
    writer_string(writer, "orderingPolicyInfo", order_names[spec->order]);
    write_rights(writer, cluster_plan(cluster), spec);
    write_origin(writer, queue);
    write_templates(writer, cluster_plan(cluster), spec);
    if (spec->is_leaf) {
        write_leaf(writer, cluster, queue);
    }
}
