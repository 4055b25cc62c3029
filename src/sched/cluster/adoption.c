#include "sched/cluster/adoption.h"

#include "sched/cluster/apps.h"
#include "sched/cluster/attempts.h"
#include "sched/cluster/containers.h"
#include "sched/engine/grant.h"
#include "sched/report.h"

bool adoption_may_come(const Cluster *cluster, ContainerId id)
{
    return cluster->keeps_work && id.number >> CONTAINER_EPOCH_SHIFT != cluster->engine.epoch;
}

void adoption_note_release(App *app, ContainerId id)
{
    if (app->early_releases == NULL) {
        app->early_releases =
            g_hash_table_new_full(container_id_hash, container_id_equal, g_free, NULL);
    }
    g_hash_table_add(app->early_releases, g_memdup2(&id, sizeof id));
}

void adoption_expect_master(Cluster *cluster, Attempt *attempt)
{
    const char *node = attempt->master_node->name;
    GPtrArray *attempts = g_hash_table_lookup(cluster->expected_masters, node);
    if (attempts == NULL) {
        attempts = g_ptr_array_new();
        g_hash_table_insert(cluster->expected_masters, g_strdup(node), attempts);
    }
    g_ptr_array_add(attempts, attempt);
}

void adoption_forget_master(Cluster *cluster, Attempt *attempt)
{
    const char *node = attempt->master_node != NULL ? attempt->master_node->name : "";
    GPtrArray *attempts = g_hash_table_lookup(cluster->expected_masters, node);
    if (attempts != NULL && g_ptr_array_remove(attempts, attempt) && attempts->len == 0) {
        g_hash_table_remove(cluster->expected_masters, node);
    }
}

static bool is_master_of(const Attempt *attempt, const ContainerId *id)
{
    return attempt->master_node != NULL && container_id_equal(&attempt->master_id, id);
}

/* The live attempt that has a use for the container, or NULL. */
static Attempt *find_heir(const Cluster *cluster, const Node *node, const ContainerId *id)
{
    const App *app = cluster_find_app(cluster, id->attempt.app);
    if (app == NULL || app_has_ended(app) || !adoption_may_come(cluster, *id) ||
        containers_find(cluster, id) != NULL) {
        return NULL;
    }
    Attempt *present = app_attempt(app);
    const Attempt *owner = cluster_find_attempt(cluster, id->attempt);
    if (owner != present) {
        bool is_kept = app->keeps_containers && id->attempt.number < present->id.number &&
                       (owner == NULL || !is_master_of(owner, id));
        return is_kept ? present : NULL;
    }
    bool is_in_place =
        !is_master_of(present, id) || g_str_equal(present->master_node->name, node->name);
    return present->state != ATTEMPT_SCHEDULED && is_in_place ? present : NULL;
}

/* An application's containers are mostly of one size, and then share it. */
static const Resource *box_size(const App *app, const Resource *size)
{
    const Container *last = list_last(&app->containers, Container, in_app);
    return last != NULL && resource_equal(last->size, size)
               ? g_rc_box_acquire((Resource *)last->size)
               : g_rc_box_dup(sizeof *size, size);
}

static Container *adopt(Cluster *cluster, Node *node, Attempt *heir, ContainerId id,
                        const ContainerTerms *terms)
{
    App *app = heir->app;
    const Resource *size = box_size(app, &terms->size);
    Container *container = container_new(&cluster->engine.containers, id, app, node, size);
    g_rc_box_release((Resource *)size);
    container->priority = terms->priority;
    container->request_id = terms->request_id;
    container->version = CLAMP(terms->version, 0, CONTAINER_MAX_VERSION);
    container->is_master = is_master_of(heir, &id);
    int64_t now = cluster->engine.now;
    container->created = terms->created > 0 ? MIN(terms->created, now) : now;
    engine_adopt(container, terms->partition);
    containers_adopt(cluster, container);
    app_count_past_use(app, size, now - container->created);
    return container;
}

static void take_container(Cluster *cluster, Node *node, Attempt *heir, ContainerId id,
                           const ContainerTerms *terms)
{
    Container *container = adopt(cluster, node, heir, id, terms);
    App *app = heir->app;
    if (container->is_master) {
        adoption_forget_master(cluster, heir);
        node_unref(heir->master_node);
        heir->master_node = node_ref(node);
        attempts_note_launch(cluster, heir);
    } else if (app->early_releases != NULL && g_hash_table_remove(app->early_releases, &id)) {
        containers_release(cluster, container);
    } else if (heir->state == ATTEMPT_RUNNING && heir->id.number != id.attempt.number) {
        list_append(&app->unclaimed, &container->in_wait);
    }
}

void adoption_take_node(Cluster *cluster, Node *node, const NodeRegistration *registration)
{
    for (size_t i = 0; registration->terms != NULL && i < registration->status.container_count;
         i++) {
        ContainerId id = registration->status.containers[i].id;
        Attempt *heir = find_heir(cluster, node, &id);
        if (heir != NULL) {
            take_container(cluster, node, heir, id, &registration->terms[i]);
        }
    }
}

void adoption_miss_masters(Cluster *cluster, Node *node)
{
    for (const GPtrArray *attempts;
         (attempts = g_hash_table_lookup(cluster->expected_masters, node->name)) != NULL;) {
        Attempt *attempt = attempts->pdata[attempts->len - 1];
        /* An attempt is stored before its master is started, and a start is stored soon after. */
        if (attempt->app->launched == 0) {
            attempts_reschedule(cluster, attempt);
            continue;
        }
        g_autofree char *why = g_strdup_printf(
            "After the ResourceManager's restart, node %s did not have its master.", node->name);
        attempt->master_exit_status = EXIT_STATUS_ABORTED;
        apps_lose_master(cluster, attempt, why);
    }
}
