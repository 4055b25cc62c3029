#include "sched/chaos_labels.h"
#include "sched/chaos_queues.h"

enum {
    DEFAULT_SEEDS = 48,
    MAX_NODES = 8,
    MAX_LIVE_APPS = 12,
};

int chaos_below(Chaos *chaos, int bound)
{
    return g_rand_int_range(chaos->random, 0, bound);
}

static guint32 number_from(const char *variable, guint32 fallback)
{
    const char *text = g_getenv(variable);
    return text != NULL ? (guint32)g_ascii_strtoull(text, NULL, 10) : fallback;
}

static char *first_settings(Chaos *chaos, const char *more)
{
    GString *words =
        g_string_new("yarn.resource-types=gpu yarn.resourcemanager.max-completed-applications=5 ");
    if (chaos->has_labels) {
        g_string_append_printf(words, "yarn.node-labels.enabled=true %s", chaos_new_merges(chaos));
    }
    chaos->policy->add_settings(chaos, words);
    g_string_append(words, more);
    return g_string_free(words, FALSE);
}

char *chaos_new_limits(Chaos *chaos)
{
    GString *words = g_string_new(NULL);
    if (chaos->has_labels && chaos_below(chaos, 2) == 0) {
        g_string_append(words, chaos_new_merges(chaos));
    }
    const Queue *root = cluster_root(chaos->rig->cluster);
    for (const Queue *queue = queue_next(root); queue != NULL; queue = queue_next(queue)) {
        if (!queue->is_dynamic && chaos_below(chaos, 2) == 0) {
            chaos->policy->add_changes(chaos, words, queue->spec);
        }
    }
    if (chaos_below(chaos, 4) == 0) {
        chaos->policy->add_tree(chaos, words);
    }
    return g_string_free(words, FALSE);
}

char *chaos_no_limits(Chaos *chaos)
{
    GString *words = g_string_new(NULL);
    const Queue *root = cluster_root(chaos->rig->cluster);
    for (const Queue *queue = queue_next(root); queue != NULL; queue = queue_next(queue)) {
        if (!queue->is_dynamic) {
            chaos->policy->add_freedom(words, queue->spec);
        }
    }
    return g_string_free(words, FALSE);
}

char *chaos_lift(const Chaos *chaos, const char *setting)
{
    return chaos->policy->lift(setting);
}

int chaos_any_expression(Chaos *chaos)
{
    return chaos_below(chaos,
                       chaos->has_labels && chaos_below(chaos, 4) > 0 ? CHAOS_EXPRESSION_COUNT : 3);
}

static void run_seeds(void (*story)(Chaos *chaos), bool all_preempt, const char *more,
                      guint32 usual_count)
{
    guint32 first = number_from("WEFT_SEED", number_from("WEFT_FIRST_SEED", 1));
    guint32 count = g_getenv("WEFT_SEED") != NULL ? 1 : number_from("WEFT_SEEDS", usual_count);
    for (guint32 seed = first; seed - first < count; seed++) {
        g_test_message("WEFT_SEED=%u", seed);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Chaos chaos = {
            .random = random,
            .policy = seed % 2 == 0 ? &CHAOS_FAIR : &CHAOS_CAPACITY,
            .has_labels = seed % 4 >= 2,
            .preempts = all_preempt || seed % 8 >= 4,
        };
        g_autofree char *settings = first_settings(&chaos, more);
        chaos.rig = rig_new(settings);
        if (chaos.has_labels) {
            chaos_add_labels(&chaos);
        }
        story(&chaos);
        rig_free(chaos.rig);
    }
}

void chaos_run(void (*story)(Chaos *chaos))
{
    run_seeds(story, false, "", DEFAULT_SEEDS);
}

void chaos_run_preempting(void (*story)(Chaos *chaos))
{
    run_seeds(story, true, "", DEFAULT_SEEDS);
}

void chaos_run_with(void (*story)(Chaos *chaos), const char *settings, guint32 usual_count)
{
    run_seeds(story, false, settings, usual_count);
}

GPtrArray *chaos_live_apps(const Chaos *chaos)
{
    GPtrArray *apps = g_ptr_array_new();
    list_for_each (cluster_apps(chaos->rig->cluster), App, in_cluster, app) {
        if (!app_has_ended(app)) {
            g_ptr_array_add(apps, app);
        }
    }
    return apps;
}

static void *any_of(Chaos *chaos, const GPtrArray *array)
{
    return array->len == 0 ? NULL : array->pdata[chaos_below(chaos, (int)array->len)];
}

static const char *any_queue(Chaos *chaos)
{
    g_autoptr(GPtrArray) queues = g_ptr_array_new();
    for (const Queue *queue = cluster_root(chaos->rig->cluster); queue != NULL;
         queue = queue_next(queue)) {
        g_ptr_array_add(queues, (void *)queue);
    }
    const QueueSpec *spec = ((const Queue *)any_of(chaos, queues))->spec;
    return arena_printf(chaos->rig->arena, "%s%s", spec->path, spec->is_leaf ? "" : ".made");
}

/* ---- Nodes ---- */

Resource chaos_any_capacity(Chaos *chaos)
{
    static const int64_t SIZES[] = {1024, 3000, 4096, 8192, 16384};
    Resource capacity = resource_of(chaos_pick(chaos, SIZES), 0);
    capacity.amount[RESOURCE_VCORES] = 1 + chaos_below(chaos, 12);
    capacity.amount[RESOURCE_FIRST_CUSTOM] = chaos_below(chaos, 3);
    return capacity;
}

static void add_node(Chaos *chaos)
{
    if (chaos->rig->nodes->len < MAX_NODES) {
        const char *rack = chaos_below(chaos, 2) == 0 ? "/r0" : "/r1";
        Node *node = rig_node_in(chaos->rig, rack, chaos_any_capacity(chaos));
        if (chaos->has_labels) {
            chaos_relabel(chaos, node);
        }
    }
}

static void disturb_node(Chaos *chaos, Node *node)
{
    Rig *rig = chaos->rig;
    FakeNode *fake = fake_node(node);
    Resource capacity = chaos_any_capacity(chaos);
    switch (node_is_active(node) ? chaos_below(chaos, 10) : 0) {
    case 0:
        fake->is_silent = fake->is_sick = false;
        rig_reregister(rig, node, capacity);
        break;
    case 1:
        fake->is_sick = !fake->is_sick;
        break;
    case 2:
        fake->is_silent = !fake->is_silent;
        break;
    case 3:
        cluster_resize_node(rig->cluster, node, &capacity, rig->now);
        break;
    case 4:
        cluster_drain_node(rig->cluster, node, rig->now + chaos_below(chaos, 9000), rig->now);
        break;
    case 5:
        cluster_recommission_node(rig->cluster, node, rig->now);
        break;
    case 6:
        cluster_unregister_node(rig->cluster, node, rig->now);
        break;
    case 7:
        cluster_reboot_node(rig->cluster, node, rig->now);
        break;
    default:
        rig_beat(rig, node);
    }
}

/* One of the node's containers exits, or drops out of its reports. */
static void end_container(Chaos *chaos, Node *node)
{
    static const int32_t STATUSES[] = {0, 0, 0, 1, 137, -101, -104};
    GArray *containers = fake_node(node)->containers;
    if (containers->len == 0 || !node_is_active(node)) {
        return;
    }
    guint index = (guint)chaos_below(chaos, (int)containers->len);
    if (chaos_below(chaos, 10) == 0) {
        g_array_remove_index(containers, index);
    } else {
        g_array_index(containers, ContainerStatus, index).ended = true;
        g_array_index(containers, ContainerStatus, index).exit_status = chaos_pick(chaos, STATUSES);
    }
    rig_beat(chaos->rig, node);
}

/* ---- Applications ---- */

AppOptions chaos_any_app(Chaos *chaos)
{
    static const int64_t MASTER_SIZES[] = {0, 0, 512, 1024, 2048};
    AppOptions options = {.queue = any_queue(chaos)};
    options.user = chaos_pick(chaos, CHAOS_USERS);
    options.master_mb = chaos_pick(chaos, MASTER_SIZES);
    options.master_priority = chaos_below(chaos, 2) == 0 ? 0 : chaos_any_expression(chaos);
    options.master_label = chaos_expression(options.master_priority);
    options.attempts = 1 + chaos_below(chaos, 3);
    options.priority = chaos_below(chaos, 3);
    options.keeps_containers = chaos_below(chaos, 2) == 0;
    options.lifetime_s = chaos_below(chaos, 10) == 0 ? 5 : 0;
    return options;
}

static void ask(Chaos *chaos, App *app, const Node *node)
{
    static const int64_t SIZES[] = {0, 512, 1024, 1024, 1024, 2048, 3000, 4096, 8192};
    static const int32_t COUNTS[] = {0, 1, 1, 2, 3, 8, 40, INT32_MAX};
    AskLine line = {.priority = chaos_any_expression(chaos), .place = "*"};
    line.count = chaos_pick(chaos, COUNTS);
    line.size.amount[RESOURCE_MEMORY] = chaos_pick(chaos, SIZES);
    line.size.amount[RESOURCE_VCORES] = chaos_below(chaos, 4);
    line.size.amount[RESOURCE_FIRST_CUSTOM] = chaos_below(chaos, 8) == 0;
    bool is_local = node != NULL && chaos_below(chaos, 3) == 0;
    line.relax_locality = !is_local || chaos_below(chaos, 2) == 0;
    AskLine lines[] = {line, line, line};
    lines[0].label = chaos_expression(line.priority);
    if (is_local) {
        lines[1].place = node->rack;
        lines[1].relax_locality |= chaos_below(chaos, 2) == 0;
        lines[2].place = node->host;
        lines[2].relax_locality = true;
    }
    rig_call(chaos->rig, app, &(MasterCall){.asks = lines, .ask_count = is_local ? 3 : 1});
}

static void change_size(Chaos *chaos, App *app)
{
    static const int64_t SIZES[] = {0, 1024, 2048, 2048, 3000, 4096, 8192};
    g_autoptr(GPtrArray) containers = g_ptr_array_new();
    list_for_each (&app->containers, Container, in_app, container) {
        g_ptr_array_add(containers, container);
    }
    const Container *container = any_of(chaos, containers);
    SizeChange change = {container->id, container->version, chaos_below(chaos, 4) > 0, {{0}}, NULL};
    change.size.amount[RESOURCE_MEMORY] = chaos_pick(chaos, SIZES);
    change.size.amount[RESOURCE_VCORES] = chaos_below(chaos, 4);
    fake_master(app)->uses_no_increase = chaos_below(chaos, 4) == 0;
    rig_call(chaos->rig, app, &(MasterCall){.changes = &change, .change_count = 1});
}

static void call_as_master(Chaos *chaos, App *app, const Node *node)
{
    const Container *worker = rig_worker(app, NULL);
    const char *const names[] = {node != NULL ? node->host : "/r0"};
    int choice = chaos_below(chaos, 26);
    if (choice == 0) {
        cluster_unregister_master(chaos->rig->cluster, app_attempt(app), RESULT_SUCCEEDED, NULL,
                                  NULL, chaos->rig->now, NULL);
    } else if (choice == 1) {
        rig_call(chaos->rig, app, &(MasterCall){.avoid = names, .avoid_count = 1});
    } else if (choice == 2) {
        rig_call(chaos->rig, app, &(MasterCall){.allow = names, .allow_count = 1});
    } else if (choice < 7 && worker != NULL) {
        ContainerId id = worker->id;
        rig_call(chaos->rig, app, &(MasterCall){.releases = &id, .release_count = 1});
    } else if (choice >= 20 && app->container_count > 0) {
        change_size(chaos, app);
    } else {
        ask(chaos, app, node);
    }
}

void chaos_call_as_client(Chaos *chaos, App *app)
{
    Rig *rig = chaos->rig;
    switch (chaos_below(chaos, 6)) {
    case 0:
        cluster_kill_app(rig->cluster, app, "chaos", rig->now);
        break;
    case 1:
        cluster_fail_attempt(rig->cluster, app_attempt(app), "chaos", rig->now);
        break;
    case 2:
        cluster_set_priority(rig->cluster, app, chaos_below(chaos, 4), rig->now, NULL);
        break;
    case 3:
        fake_master(app)->is_silent = !fake_master(app)->is_silent;
        break;
    default:
        cluster_move_app(rig->cluster, app, &(QueueChoice){.name = any_queue(chaos)}, rig->now,
                         NULL);
    }
}

void chaos_step(Chaos *chaos)
{
    g_autoptr(GPtrArray) apps = chaos_live_apps(chaos);
    App *app = any_of(chaos, apps);
    Node *node = any_of(chaos, chaos->rig->nodes);
    int choice = chaos_below(chaos, 100);
    if (choice < 5 || (node == NULL && choice < 50)) {
        add_node(chaos);
    } else if (choice < 11) {
        disturb_node(chaos, node);
    } else if (choice < 14 && chaos->has_labels) {
        chaos_relabel(chaos, node);
    } else if (choice < 15 && chaos->has_labels) {
        chaos_remove_label(chaos);
    } else if (choice < 30) {
        end_container(chaos, node);
    } else if (choice < 33) {
        g_autofree char *limits = chaos_new_limits(chaos);
        rig_refresh(chaos->rig, limits);
    } else if (choice < 43) {
        rig_pass(chaos->rig, chaos_below(chaos, 2500));
    } else if (app == NULL || (choice < 55 && apps->len < MAX_LIVE_APPS)) {
        rig_submit(chaos->rig, chaos_any_app(chaos));
    } else if (choice < 62) {
        chaos_call_as_client(chaos, app);
    } else {
        call_as_master(chaos, app, node);
    }
    rig_audit(chaos->rig);
}

void chaos_crowd(Chaos *chaos)
{
    g_autoptr(GPtrArray) apps = chaos_live_apps(chaos);
    int choice = chaos_below(chaos, 10);
    if (chaos->rig->nodes->len < MAX_NODES / 2) {
        add_node(chaos);
    } else if (choice < 1 && apps->len < MAX_LIVE_APPS) {
        rig_submit(chaos->rig, chaos_any_app(chaos));
    } else if (choice < 4 && apps->len > 0) {
        rig_ask(chaos->rig, any_of(chaos, apps), 1, chaos_below(chaos, 30),
                INT64_C(1024) << chaos_below(chaos, 2));
    } else {
        chaos_step(chaos);
    }
}

/* It grows with each grant, and with each end of a container, an application, a node or a queue. */
static int64_t count_changes(const Rig *rig)
{
    ClusterTotals totals = cluster_totals(rig->cluster);
    int64_t queues = 0;
    for (const Queue *queue = cluster_root(rig->cluster); queue != NULL;
         queue = queue_next(queue)) {
        queues++;
    }
    return 2 * totals.containers_granted - queues - totals.container_count +
           totals.apps[APP_FINISHED] + totals.apps[APP_FAILED] + totals.apps[APP_KILLED] +
           totals.nodes[NODE_LOST] + totals.nodes[NODE_DECOMMISSIONED];
}

void chaos_calm(Chaos *chaos)
{
    int64_t changes;
    do {
        changes = count_changes(chaos->rig);
        rig_pass(chaos->rig, INT64_C(2) * RIG_HEARTBEAT_MS);
    } while (count_changes(chaos->rig) > changes);
}
