#include "sched/cluster/asks.h"

#include "sched/cluster/containers.h"
#include "sched/cluster/routing.h"
#include "sched/engine/activation.h"
#include "sched/engine/wish.h"
#include "sched/policy.h"
#include "sched/report.h"

#include <inttypes.h>
#include <string.h>

/* These keep every sum of demand in range, and one application from using that range up. */
static const int64_t MAX_PENDING_OF_APP = INT64_C(1) << 52;
static const int64_t MAX_PENDING_OF_CLUSTER = INT64_C(1) << 62;

static bool is_anywhere(const AskLine *line)
{
    return strcmp(line->place, "*") == 0;
}

/* Which of the bounds on a container is the one that counts for this type. */
static char *describe_bound(const Cluster *cluster, const Queue *queue, int type, int64_t bound)
{
    const ClusterConfig *config = &cluster->engine.config;
    if (bound == config->largest_container.amount[type]) {
        return type >= RESOURCE_FIRST_CUSTOM
                   ? g_strdup_printf("yarn.resource-types.%s.maximum-allocation",
                                     config->types.type[type].name)
                   : g_strconcat("yarn.scheduler.maximum-allocation-",
                                 type == RESOURCE_MEMORY ? "mb" : "vcores", NULL);
    }
    if (queue != NULL && bound == queue->spec->largest_container.amount[type]) {
        return g_strconcat("the maximum allocation of queue ", queue->spec->path, NULL);
    }
    return g_strdup("no node has more");
}

static bool check_range(const Cluster *cluster, const Queue *queue, const Resource *size,
                        const Resource *largest, GError **error)
{
    const ResourceTypes *types = &cluster->engine.config.types;
    for (int type = 0; type < types->count; type++) {
        int64_t amount = size->amount[type];
        if (amount < 0 || amount > largest->amount[type]) {
            g_autofree char *bound = describe_bound(cluster, queue, type, largest->amount[type]);
            return fail(error, ERROR_BAD_ASK,
                        "Invalid resource request: %" PRId64 " of %s is asked for, and a container "
                        "may have from 0 to %" PRId64 " (%s)",
                        amount, types->type[type].name, largest->amount[type], bound);
        }
    }
    return true;
}

/* `queue` may be NULL. */
static bool check_size(const Cluster *cluster, const Queue *queue, const Resource *size,
                       const Resource *largest, GError **error)
{
    const Engine *engine = &cluster->engine;
    if (!check_range(cluster, queue, size, largest, error)) {
        return false;
    }
    /* Nothing would bound the number of such containers. */
    Resource rounded = engine->policy->round_size(engine, size, largest);
    if (resource_is_zero(&rounded)) {
        return fail(
            error, ERROR_BAD_ASK,
            "Invalid resource request: a container must have some of at least one resource");
    }
    return queue == NULL || engine->policy->admit_size == NULL ||
           engine->policy->admit_size(engine, queue, &rounded, error);
}

static bool stays_below(const Resource *total, const Resource *more, int64_t bound)
{
    Resource sum = *total;
    Resource most = resource_filled(bound);
    return resource_try_shift(RESOURCE_MAX_TYPES, &sum, more, 1) && resource_fits_in(&sum, &most);
}

static bool check_totals(const SchedApp *member, const Resource *more, size_t more_lines,
                         GError **error)
{
    if (!stays_below(&member->app->pending, more, MAX_PENDING_OF_APP) ||
        !stays_below(&member->engine->pending, more, MAX_PENDING_OF_CLUSTER)) {
        return fail(error, ERROR_LIMIT, "an application may wait for at most 2^52 of a resource");
    }
    return (size_t)member->line_count + more_lines <= APP_MAX_ASKS ||
           fail(error, ERROR_LIMIT, "an application may have at most %d resource requests",
                APP_MAX_ASKS);
}

static bool check_label(SchedApp *member, const AskLine *line, GError **error)
{
    if (is_anywhere(line)) {
        return routing_of_ask(member, line->label, error) != NULL;
    }
    return line->label == NULL || line->label[0] == '\0' ||
           fail(error, ERROR_BAD_LABEL,
                "Invalid label resource request: a label expression goes on the request for \"*\", "
                "and not on that for %s",
                line->place);
}

/* A line that withdraws is not checked: its size may have been allowed when it was asked for. */
bool asks_check(const Cluster *cluster, SchedApp *member, const AskLine *lines, size_t count,
                GError **error)
{
    if (count == 0) {
        return true;
    }
    const Engine *engine = &cluster->engine;
    Resource largest = cluster_largest_container(cluster, member->queue, engine->now);
    Resource more = {0};
    size_t more_lines = 0;
    for (const AskLine *line = lines; line < lines + count; line++) {
        if (line->count <= 0) {
            continue;
        }
        if (!check_size(cluster, member->queue, &line->size, &largest, error) ||
            !check_label(member, line, error)) {
            return false;
        }
        more_lines++;
        if (is_anywhere(line)) {
            Resource size = engine->policy->round_size(engine, &line->size, &largest);
            if (!resource_try_shift(engine->type_count, &more, &size, line->count)) {
                more = resource_filled(INT64_MAX);
            }
        }
    }
    return check_totals(member, &more, more_lines, error);
}

bool asks_round_size(const Cluster *cluster, const SchedApp *member, const Resource *size,
                     Resource *rounded)
{
    const Engine *engine = &cluster->engine;
    Resource largest = cluster_largest_container(cluster, member->queue, engine->now);
    if (!check_size(cluster, member->queue, size, &largest, NULL)) {
        return false;
    }
    *rounded = engine->policy->round_size(engine, size, &largest);
    return check_totals(member, rounded, 0, NULL);
}

static void revoke_down_to(Cluster *cluster, Ask *ask, int32_t undelivered)
{
    while (ask->undelivered > undelivered) {
        containers_revoke(cluster, list_first(&ask->granted, Container, in_wait));
    }
}

/* The master's count includes the containers that it has yet to be told of. */
static void restate_count(Cluster *cluster, Ask *ask, int32_t count)
{
    revoke_down_to(cluster, ask, count);
    demand_set_count(ask, count - ask->undelivered);
}

static void apply_total(Cluster *cluster, SchedApp *member, const AskLine *line,
                        const Resource *largest)
{
    Ask *ask = demand_find(member, line->priority, line->request_id);
    if (line->count <= 0) {
        if (ask != NULL) {
            restate_count(cluster, ask, 0);
        }
        return;
    }
    Resource size = cluster->engine.policy->round_size(&cluster->engine, &line->size, largest);
    Route *route = routing_of_ask(member, line->label, NULL);
    if (ask == NULL) {
        ask = demand_add(member, line, &size, route);
    } else if (!resource_equal(ask->size, &size) || ask->route != route) {
        restate_count(cluster, ask, 0);
        demand_reshape(ask, &size, route);
    }
    ask->strict = !line->relax_locality;
    restate_count(cluster, ask, line->count);
}

static void apply_wish(SchedApp *member, const AskLine *line)
{
    Ask *ask = demand_find(member, line->priority, line->request_id);
    if (ask == NULL && line->count > 0) {
        ask = demand_add(member, line, &line->size, member->engine->plain_route);
    }
    if (ask != NULL) {
        wish_set(ask, line);
    }
}

void asks_apply(Cluster *cluster, SchedApp *member, const AskLine *lines, size_t count)
{
    if (count == 0) {
        return;
    }
    Resource largest = cluster_largest_container(cluster, member->queue, cluster->engine.now);
    /* Totals go first, since they say in which partition the places are. */
    for (const AskLine *line = lines; line < lines + count; line++) {
        if (is_anywhere(line)) {
            apply_total(cluster, member, line, &largest);
        }
    }
    for (const AskLine *line = lines; line < lines + count; line++) {
        if (!is_anywhere(line)) {
            apply_wish(member, line);
        }
    }
    for (const AskLine *line = lines; line < lines + count; line++) {
        Ask *ask = demand_find(member, line->priority, line->request_id);
        if (ask != NULL) {
            demand_remove_if_spent(ask);
        }
    }
}

static const AskLine *find_total(const AskLine *lines, size_t count)
{
    for (const AskLine *line = lines; line < lines + count; line++) {
        if (is_anywhere(line)) {
            return line;
        }
    }
    g_assert_not_reached();
}

/* NULL for an unmanaged master. */
static const AskLine *master_total(const Submission *submission)
{
    return submission->master_lines > 0 ? find_total(submission->master, submission->master_lines)
                                        : NULL;
}

/* Its size must fit in `largest`. The route is NULL if its expression is refused. */
static MasterAsk master_ask_of(Engine *engine, const Submission *submission, const Queue *queue,
                               const Resource *largest, GError **error)
{
    const AskLine *total = master_total(submission);
    MasterAsk master = {.size = engine->config.smallest_container};
    if (total != NULL) {
        master.size = engine->policy->round_size(engine, &total->size, largest);
        master.priority = total->priority;
    }
    master.route = routing_resolve(engine, queue, submission->label,
                                   total != NULL ? total->label : NULL, error);
    return master;
}

bool asks_check_master(Cluster *cluster, const Submission *submission, const Queue *queue,
                       MasterAsk *master, GError **error)
{
    const AskLine *total = master_total(submission);
    Resource largest = cluster_largest_container(cluster, queue, cluster->engine.now);
    *master = (MasterAsk){0};
    if (total == NULL || check_size(cluster, queue, &total->size, &largest, error)) {
        *master = master_ask_of(&cluster->engine, submission, queue, &largest, error);
    }
    return master->route != NULL;
}

MasterAsk asks_recover_master(Cluster *cluster, const Submission *submission, const Queue *queue,
                              GError **error)
{
    Engine *engine = &cluster->engine;
    const AskLine *total = master_total(submission);
    Resource largest = engine->config.largest_container;
    if (total != NULL) {
        largest = resource_max(&largest, &total->size);
    }
    MasterAsk master = master_ask_of(engine, submission, queue, &largest, error);
    if (master.route == NULL) {
        master.route = routing_resolve(engine, queue, NULL, "", NULL);
    }
    return master;
}

void asks_keep_master(SchedApp *member, const Submission *submission)
{
    for (size_t i = 0; i < submission->master_lines; i++) {
        AskLine line = {
            .priority = member->app->master_priority,
            .request_id = -1,
            .place = g_strdup(submission->master[i].place),
            .count = 1,
            .relax_locality = submission->master[i].relax_locality,
        };
        g_array_append_val(member->master_lines, line);
    }
}

void asks_add_master(SchedApp *member)
{
    const AskLine *lines = &g_array_index(member->master_lines, AskLine, 0);
    size_t count = member->master_lines->len;
    const AskLine *total = find_total(lines, count);
    Ask *ask = demand_add_master(member, total);
    activation_follow_route(member);
    ask->strict = !total->relax_locality;
    for (const AskLine *line = lines; line < lines + count; line++) {
        if (!is_anywhere(line)) {
            wish_set(ask, line);
        }
    }
    demand_set_count(ask, 1);
}
