#include "sched/rig.h"

#include "core/exit_status.h"
#include "sched/rig_settings.h"

static void start_container(const Container *container)
{
    ContainerStatus status = {.id = container->id};
    g_array_append_val(fake_node(container->node)->containers, status);
}

static void launch_master(void *context, Attempt *attempt G_GNUC_UNUSED, const Container *container)
{
    const Rig *rig = context;
    if (rig->launch_master != NULL) {
        rig->launch_master(rig->watcher, container);
    } else {
        start_container(container);
    }
}

static void show_kill(void *context, const Container *container, const App *claimant,
                      PreemptionRule rule)
{
    const Rig *rig = context;
    if (rig->inspect_kill != NULL) {
        rig->inspect_kill(rig->watcher, &(Kill){container, claimant, rule});
    }
}

static void free_master(void *context G_GNUC_UNUSED, App *app)
{
    g_free(app->edge);
}

static void free_node(void *context G_GNUC_UNUSED, Node *node)
{
    if (node->edge == NULL) {
        return;
    }
    g_array_unref(fake_node(node)->containers);
    g_array_unref(fake_node(node)->kept);
    g_clear_pointer(&fake_node(node)->increased, g_array_unref);
    g_strfreev(fake_node(node)->labels);
    g_free(node->edge);
}

static int64_t expiry_ms(GHashTable *settings, const Conf *conf, Setting setting)
{
    return g_hash_table_contains(settings, setting_name(setting)) ? conf_int(conf, setting)
                                                                  : RIG_EXPIRY_MS;
}

static Rig *rig_of(GHashTable *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Conf) conf = NULL;
    QueuePlan *plan = rig_settings_load(settings, &conf, &error);
    g_assert_no_error(error);
    const ClusterConfig config = {
        .types = *conf_resource_types(conf),
        .smallest_container = conf_minimum_allocation(conf),
        .largest_container = conf_maximum_allocation(conf),
        .settle_ms = conf_int(conf, SETTING_SETTLE_MS),
        .heartbeat_ms = RIG_HEARTBEAT_MS,
        .node_silence_ms = INT64_C(2) * RIG_HEARTBEAT_MS,
        .node_expiry_ms = expiry_ms(settings, conf, SETTING_NM_EXPIRY_MS),
        .master_expiry_ms = expiry_ms(settings, conf, SETTING_AM_EXPIRY_MS),
        .container_expiry_ms = expiry_ms(settings, conf, SETTING_ALLOCATION_EXPIRY_MS),
        .drain_waits_for_apps = true,
        .max_priority = 10,
        .master_avoidance_limit = 0.8,
        .max_ended_apps = (int)conf_int(conf, SETTING_MAX_COMPLETED_APPS),
    };
    Rig *rig = g_new0(Rig, 1);
    const ClusterListener listener = {
        .launch_master = launch_master,
        .container_preempted = show_kill,
        .app_forgotten = free_master,
        .node_forgotten = free_node,
        .context = rig,
    };
    *rig = (Rig){
        .cluster = cluster_new(&config, plan, &listener, RIG_START),
        .now = RIG_START,
        .settings = settings,
        .nodes = g_ptr_array_new(),
        .arena = arena_new(),
    };
    return rig;
}

Rig *rig_new(const char *settings)
{
    return rig_of(rig_settings_change(NULL, settings));
}

Rig *rig_new_like(const Rig *other, const char *changes)
{
    return rig_of(rig_settings_change(other->settings, changes));
}

void rig_free(Rig *rig)
{
    cluster_free(rig->cluster);
    g_hash_table_unref(rig->settings);
    g_ptr_array_unref(rig->nodes);
    arena_free(rig->arena);
    g_clear_error(&rig->error);
    g_free(rig);
}

static void inspect_new_grants(const Rig *rig, const App *app)
{
    ContainerId *last = &fake_master(app)->inspected;
    list_for_each (&app->containers, Container, in_app, container) {
        ContainerId id = container->id;
        if (id.attempt.number > last->attempt.number ||
            (id.attempt.number == last->attempt.number && id.number > last->number)) {
            *last = id;
            rig->inspect_grant(rig, container);
        }
    }
}

void rig_audit(Rig *rig)
{
    if (rig->inspect_grant != NULL) {
        list_for_each (cluster_apps(rig->cluster), App, in_cluster, app) {
            inspect_new_grants(rig, app);
        }
    }
    if (rig->inspect_event != NULL) {
        rig->inspect_event(rig->watcher);
    }
    g_autoptr(GError) error = NULL;
    cluster_audit(rig->cluster, &error);
    g_assert_no_error(error);
}

bool rig_refresh(Rig *rig, const char *settings)
{
    g_clear_error(&rig->error);
    g_autoptr(GHashTable) next = rig_settings_change(rig->settings, settings);
    g_autoptr(Conf) conf = NULL;
    QueuePlan *plan = rig_settings_load(next, &conf, &rig->error);
    if (plan == NULL) {
        return false;
    }
    Resource largest = conf_maximum_allocation(conf);
    if (cluster_refresh(rig->cluster, plan, &largest, cluster_config(rig->cluster)->max_priority,
                        rig->now, &rig->error)) {
        g_hash_table_unref(rig->settings);
        rig->settings = g_steal_pointer(&next);
    }
    rig_audit(rig);
    return rig->error == NULL;
}

/* ---- Nodes ---- */

static NodeStatus status_of(const FakeNode *fake)
{
    return (NodeStatus){
        .healthy = !fake->is_sick,
        .containers = (const ContainerStatus *)fake->containers->data,
        .container_count = fake->containers->len,
        .increased = fake->increased != NULL ? (const ContainerSize *)fake->increased->data : NULL,
        .increased_count = fake->increased != NULL ? fake->increased->len : 0,
    };
}

static int find_status(const GArray *statuses, const ContainerId *id)
{
    for (guint i = 0; i < statuses->len; i++) {
        if (container_id_equal(&g_array_index(statuses, ContainerStatus, i).id, id)) {
            return (int)i;
        }
    }
    g_assert_not_reached();
}

static void end_on_node(FakeNode *fake, const ContainerId *id, int32_t exit_status)
{
    g_array_index(fake->containers, ContainerStatus, find_status(fake->containers, id)) =
        (ContainerStatus){.id = *id, .ended = true, .exit_status = exit_status};
}

static void set_ends_aside(FakeNode *fake)
{
    for (guint i = fake->containers->len; i-- > 0;) {
        if (g_array_index(fake->containers, ContainerStatus, i).ended) {
            g_array_append_val(fake->kept, g_array_index(fake->containers, ContainerStatus, i));
            g_array_remove_index(fake->containers, i);
        }
    }
}

void rig_beat(Rig *rig, Node *node)
{
    FakeNode *fake = fake_node(node);
    NodeStatus status = status_of(fake);
    cluster_node_heartbeat(rig->cluster, node, &status, rig->now);
    set_ends_aside(fake);
    for (guint i = 0; i < node->orders.stop->len; i++) {
        end_on_node(fake, &g_array_index(node->orders.stop, ContainerId, i),
                    EXIT_STATUS_KILLED_BY_RESOURCEMANAGER);
    }
    for (guint i = 0; i < node->orders.forget->len; i++) {
        const ContainerId *id = &g_array_index(node->orders.forget, ContainerId, i);
        g_array_remove_index(fake->kept, (guint)find_status(fake->kept, id));
    }
    g_clear_pointer(&fake->increased, g_array_unref);
    const Container **resized = NULL;
    for (size_t left = cluster_take_resize_orders(node, rig->arena, &resized); left > 0; left--) {
        fake->resize_orders++;
        fake->last_ordered = *container_promised_size(*resized++);
    }
    fake->apps_ended += (int)node->orders.ended_apps->len;
    node_clear_orders(node);
    rig_audit(rig);
}

static Node *register_node(Rig *rig, const char *host, const char *rack, Resource capacity,
                           const FakeNode *fake)
{
    const NodeRegistration registration = {
        .host = host,
        .port = 8041,
        .rack = rack,
        .version = "test",
        .labels = (const char *const *)fake->labels,
        .capacity = capacity,
        .status = status_of(fake),
        .terms = fake->terms != NULL ? (const ContainerTerms *)fake->terms->data : NULL,
    };
    g_autoptr(GError) error = NULL;
    Node *node = cluster_register_node(rig->cluster, &registration, rig->now, &error);
    g_assert_no_error(error);
    rig_audit(rig);
    return node;
}

Node *rig_add_node(Rig *rig, const char *host, const char *rack, Resource capacity, FakeNode *fake)
{
    Node *node = register_node(rig, host, rack, capacity, fake);
    g_clear_pointer(&fake->terms, g_array_unref);
    set_ends_aside(fake);
    node->edge = fake;
    g_ptr_array_add(rig->nodes, node);
    rig_beat(rig, node);
    return node;
}

Node *rig_node_in(Rig *rig, const char *rack, Resource capacity)
{
    g_autofree char *host = g_strdup_printf("n%u", rig->nodes->len + 1);
    FakeNode *fake = g_new0(FakeNode, 1);
    fake->containers = g_array_new(FALSE, FALSE, sizeof(ContainerStatus));
    fake->kept = g_array_new(FALSE, FALSE, sizeof(ContainerStatus));
    return rig_add_node(rig, host, rack, capacity, fake);
}

Node *rig_node(Rig *rig, int64_t memory_mb, int64_t vcores)
{
    return rig_node_in(rig, "/default-rack", resource_of(memory_mb, vcores));
}

void rig_reregister(Rig *rig, Node *node, Resource capacity)
{
    g_autofree char *rack = g_strdup(node->rack);
    FakeNode *fake = fake_node(node);
    g_array_append_vals(fake->containers, fake->kept->data, fake->kept->len);
    g_array_set_size(fake->kept, 0);
    g_assert_true(register_node(rig, node->host, rack, capacity, fake) == node);
    set_ends_aside(fake);
}

void rig_label(Rig *rig, Node *node, const char *labels)
{
    FakeNode *fake = fake_node(node);
    g_strfreev(fake->labels);
    fake->labels = cluster_read_node_labels(rig->cluster, (const char *[]){labels, NULL}, NULL);
    g_assert_nonnull(fake->labels);
    cluster_label_node(rig->cluster, node, (const char *const *)fake->labels, rig->now);
    rig_audit(rig);
}

void rig_finish(Rig *rig, const Container *container, int32_t exit_status)
{
    Node *node = container->node;
    end_on_node(fake_node(node), &container->id, exit_status);
    rig_beat(rig, node);
}

/* ---- Masters ---- */

App *rig_submit_only(Rig *rig, AppOptions options)
{
    const AskLine master = {
        .place = "*",
        .size = resource_of(options.master_mb, 1),
        .priority = options.master_priority,
        .relax_locality = true,
        .label = options.master_label,
    };
    const Submission submission = {
        .id = {RIG_START, ++rig->apps_submitted},
        .user = options.user != NULL ? options.user : "alice",
        .queue.name = options.queue != NULL ? options.queue : "default",
        .has_priority = options.priority != 0,
        .priority = options.priority,
        .master = &master,
        .master_lines = options.master_mb > 0,
        .label = options.label,
        .keeps_containers = options.keeps_containers,
        .max_attempts = MAX(options.attempts, 1),
        .failure_window_ms = options.failure_window_ms,
        .lifetime_s = options.lifetime_s,
        .edge = g_new0(FakeMaster, 1),
    };
    g_clear_error(&rig->error);
    App *app = cluster_submit(rig->cluster, &submission, rig->now, &rig->error);
    rig_audit(rig);
    if (app == NULL) {
        g_free(submission.edge);
    }
    return app;
}

App *rig_submit(Rig *rig, AppOptions options)
{
    App *app = rig_submit_only(rig, options);
    if (app != NULL) {
        rig_round(rig);
    }
    return app;
}

void rig_use_increase(const Container *container, Resource size)
{
    FakeNode *fake = fake_node(container->node);
    if (fake->increased == NULL) {
        fake->increased = g_array_new(FALSE, FALSE, sizeof(ContainerSize));
    }
    ContainerSize used = {container->id, size};
    g_array_append_val(fake->increased, used);
}

static void take_changes(FakeMaster *fake, const MasterNews *news)
{
    for (size_t i = 0; i < news->resized_count; i++) {
        const ResizedContainer *resized = &news->resized[i];
        fake->grown += resized->has_grown;
        fake->shrunk += !resized->has_grown;
        if (resized->has_grown && !fake->uses_no_increase) {
            rig_use_increase(resized->container, *resized->container->size);
        }
    }
    fake->fault =
        news->refused_count > 0 ? news->refused[news->refused_count - 1].fault : CHANGE_ACCEPTED;
}

bool rig_call(Rig *rig, App *app, const MasterCall *call)
{
    g_autoptr(Arena) arena = arena_new();
    FakeMaster *fake = fake_master(app);
    MasterNews news;
    g_clear_error(&rig->error);
    if (cluster_allocate(rig->cluster, app_attempt(app), call, rig->now, arena, &news,
                         &rig->error)) {
        for (size_t i = 0; i < news.granted_count && !fake->starts_nothing; i++) {
            start_container(news.granted[i]);
        }
        for (size_t i = 0; i < news.ended_count; i++) {
            fake->last_exit_status = news.ended[i]->exit_status;
            fake->last_diagnostics =
                arena_printf(rig->arena, "%s",
                             news.ended[i]->diagnostics != NULL ? news.ended[i]->diagnostics : "");
        }
        take_changes(fake, &news);
        fake->warned = news.warned_count;
        fake->granted += (int)news.granted_count;
        fake->inherited += (int)news.inherited_count;
        fake->ended += (int)news.ended_count;
        fake->node_changes += news.changed_node_count;
        fake->headroom = news.headroom;
    }
    rig_audit(rig);
    return rig->error == NULL;
}

bool rig_ask_for(Rig *rig, App *app, int32_t priority, int32_t count, Resource size)
{
    const AskLine line = {priority, 0, "*", size, count, true, NULL};
    return rig_call(rig, app, &(MasterCall){.asks = &line, .ask_count = 1});
}

bool rig_ask(Rig *rig, App *app, int32_t priority, int32_t count, int64_t memory_mb)
{
    return rig_ask_for(rig, app, priority, count, resource_of(memory_mb, 1));
}

static ChangeFault change_size(Rig *rig, const Container *container, bool is_increase,
                               int64_t memory_mb)
{
    const SizeChange change = {container->id, container->version, is_increase,
                               resource_of(memory_mb, 1), NULL};
    App *app = container->app;
    g_assert_true(rig_call(rig, app, &(MasterCall){.changes = &change, .change_count = 1}));
    return fake_master(app)->fault;
}

ChangeFault rig_grow(Rig *rig, const Container *container, int64_t memory_mb)
{
    return change_size(rig, container, true, memory_mb);
}

ChangeFault rig_shrink(Rig *rig, const Container *container, int64_t memory_mb)
{
    return change_size(rig, container, false, memory_mb);
}

static void run_master(Rig *rig, App *app)
{
    Attempt *attempt = app_attempt(app);
    if (attempt->state == ATTEMPT_ALLOCATED || attempt->state == ATTEMPT_LAUNCHED) {
        cluster_master_launched(rig->cluster, attempt, rig->now);
        g_assert_true(cluster_register_master(rig->cluster, attempt, "", 0, NULL, rig->now, NULL));
    }
    if (attempt->state == ATTEMPT_RUNNING) {
        g_assert_true(rig_call(rig, app, &(MasterCall){0}));
    }
}

void rig_round(Rig *rig)
{
    list_for_each (cluster_apps(rig->cluster), App, in_cluster, app) {
        if (!app_has_ended(app) && !fake_master(app)->is_silent) {
            run_master(rig, app);
        }
    }
    for (guint i = 0; i < rig->nodes->len; i++) {
        Node *node = rig->nodes->pdata[i];
        if (node_is_active(node) && !fake_node(node)->is_silent) {
            rig_beat(rig, node);
        }
    }
}

static void tick_until(Rig *rig, int64_t until)
{
    for (int64_t due; (due = cluster_next_tick(rig->cluster)) <= until;) {
        rig->now = MAX(rig->now, due);
        cluster_tick(rig->cluster, rig->now);
        rig_audit(rig);
    }
    rig->now = until;
}

void rig_pass(Rig *rig, int64_t ms)
{
    int64_t end = rig->now + ms;
    do {
        tick_until(rig, MIN(rig->now + RIG_HEARTBEAT_MS, end));
        rig_round(rig);
    } while (rig->now < end);
}

/* ---- Looking ---- */

const Container *rig_worker(const App *app, const Node *node)
{
    list_for_each (&app->containers, Container, in_app, container) {
        if (!container->is_master && container->state != CONTAINER_GRANTED &&
            (node == NULL || container->node == node)) {
            return container;
        }
    }
    return NULL;
}

const Container *rig_master(const Rig *rig, const App *app)
{
    return cluster_find_container(rig->cluster, app_attempt(app)->master_id);
}

int rig_count_on(const App *app, const Node *node)
{
    int count = 0;
    list_for_each (&node->containers, Container, on_node, container) {
        count += container->app == app;
    }
    return count;
}

const Wait *rig_wait(Rig *rig, const App *app)
{
    Wait *wait = NULL;
    g_assert_cmpuint(cluster_explain(rig->cluster, app, 1, rig->arena, &wait), ==, 1);
    return wait;
}

const char *rig_diagnostics(Rig *rig, const App *app)
{
    return cluster_diagnostics(rig->cluster, app, rig->arena);
}

const Share *rig_share(Rig *rig, const char *queue)
{
    g_autoptr(GError) error = NULL;
    const Queue *found = cluster_find_queue(rig->cluster, queue, &error);
    g_assert_no_error(error);
    return queue_share(found, DEFAULT_PARTITION);
}
