/* A stored record that is damaged, or makes no sense, harms no more than its own application. */
#include "maker.h"
#include "os/clock.h"
#include "os/net.h"
#include "proto/recovery.pb-c.h"
#include "site.h"
#include "store/store.h"
#include "test.h"

#include <unistd.h>

enum {
    ROUNDS = 4,
    APPS_PER_ROUND = 300,
    SPARED = 10, /* every tenth is left whole, and has not ended */
    CLUSTER_TIME = 1000,
};

static bool chance(Maker *maker, int one_in)
{
    return g_rand_int_range(maker->random, 0, one_in) == 0;
}

/* Gives some field, at any depth, another value. */
static void bend(Maker *maker, ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    const ProtobufCFieldDescriptor *field =
        &type->fields[g_rand_int(maker->random) % type->n_fields];
    bool nests =
        field->type == PROTOBUF_C_TYPE_MESSAGE && field->label != PROTOBUF_C_LABEL_REPEATED;
    void *inner = nests ? G_STRUCT_MEMBER(void *, message, field->offset) : NULL;
    if (inner != NULL && chance(maker, 2)) {
        bend(maker, inner);
    } else {
        fill_field(maker, field, message);
    }
}

static Blob encode_oddly(Maker *maker, void *message, bool is_spared)
{
    while (!is_spared && chance(maker, 2)) {
        bend(maker, message);
    }
    Blob bytes = proto_encode(maker->arena, message);
    if (!is_spared && bytes.len > 0 && chance(maker, 8)) {
        bytes.data[g_rand_int(maker->random) % bytes.len] = (uint8_t)g_rand_int(maker->random);
        bytes.len -= chance(maker, 4) ? g_rand_int(maker->random) % bytes.len : 0;
    }
    return bytes;
}

static Pb__Resource *small_size(const Maker *maker)
{
    Resource size = resource_of(1024, 1);
    return resource_to_proto(maker->arena, maker->types, &size);
}

static Blob odd_app(Maker *maker, AppId id, bool is_spared)
{
    Pb__AppSpec *spec = proto_new(maker->arena, app_spec);
    spec->app = app_id_to_proto(maker->arena, id);
    spec->master_launch = proto_new(maker->arena, launch_spec);
    spec->master_resource = small_size(maker);
    proto_set(spec, unmanaged, chance(maker, 4));
    proto_set(spec, keep_containers, chance(maker, 2));
    proto_set(spec, max_attempts, 2);
    Pb__SavedApp *saved = proto_new(maker->arena, saved_app);
    saved->user = "alice";
    proto_set(saved, spec, encode_oddly(maker, spec, is_spared));
    proto_set(saved, submit_time, clock_wall_ms());
    proto_set(saved, launch_time, chance(maker, 2) ? saved->submit_time : 0);
    return encode_oddly(maker, saved, is_spared);
}

static Blob odd_attempt(Maker *maker, AttemptId id)
{
    Pb__SavedAttempt *saved = proto_new(maker->arena, saved_attempt);
    saved->id = attempt_id_to_proto(maker->arena, id);
    if (!chance(maker, 4)) {
        saved->master = proto_new(maker->arena, container);
        saved->master->id = container_id_to_proto(maker->arena, (ContainerId){id, 1});
        saved->master->node = node_id_to_proto(maker->arena, "127.0.0.1", maker->node_port);
    }
    if (chance(maker, 2)) {
        static const Pb__SavedAttempt__State ENDS[] = {PB__SAVED_ATTEMPT__STATE__FAILED,
                                                       PB__SAVED_ATTEMPT__STATE__FINISHED,
                                                       PB__SAVED_ATTEMPT__STATE__KILLED};
        proto_set(saved, state, one_of(maker, ENDS));
    }
    return encode_oddly(maker, saved, false);
}

static void add_change(GArray *changes, ChangeKind kind, AttemptId id, bool has_ended, Blob record)
{
    Change change = {kind, id, has_ended, .record = g_bytes_new(record.data, record.len)};
    g_array_append_val(changes, change);
}

/* The node lists the first containers of most attempts, stored or not. */
static void add_attempts(Maker *maker, AppId app, GArray *changes, Pb__RegisterNodeRequest *node)
{
    for (AttemptId id = {app, 1}; id.number <= 3; id.number++) {
        if (chance(maker, 2)) {
            add_change(changes, CHANGE_ATTEMPT, id, false, odd_attempt(maker, id));
        }
        for (int number = 1; number <= 2 && !chance(maker, 4); number++) {
            Pb__ExistingContainer *listed = proto_new(maker->arena, existing_container);
            listed->id = container_id_to_proto(maker->arena, (ContainerId){id, number});
            listed->resource = small_size(maker);
            proto_set(listed, state,
                      chance(maker, 4) ? PB__CONTAINER_STATE__CONTAINER_COMPLETE
                                       : PB__CONTAINER_STATE__CONTAINER_RUNNING);
            proto_append(maker->arena, node, containers, listed);
        }
    }
}

static void fill_store(Maker *maker, const Conf *conf, Pb__RegisterNodeRequest *node)
{
    g_autoptr(GArray) changes = changes_new();
    for (AppId id = {CLUSTER_TIME, 1}; id.number <= APPS_PER_ROUND; id.number++) {
        bool is_spared = id.number % SPARED == 0;
        add_change(changes, CHANGE_APP, (AttemptId){id, 0}, !is_spared && chance(maker, 5),
                   odd_app(maker, id, is_spared));
        if (!is_spared) {
            add_attempts(maker, id, changes, node);
        }
    }
    g_autoptr(Store) store = store_new(conf, NULL);
    g_autoptr(Inheritance) inheritance = store_claim(store, NULL);
    g_assert_nonnull(inheritance);
    g_assert_true(store_commit(store, changes, NULL));
}

static void check_apps(Site *site)
{
    /* The answer waits until all are loaded. */
    g_assert_null(site_report(site, app_id_to_proto(site->arena, (AppId){CLUSTER_TIME - 1, 1})));
    const Pb__AppsReply *reply = site_call(site, PORT_CLIENT, "getApplications", NULL);
    g_assert_cmpuint(reply->n_apps, ==, APPS_PER_ROUND);
    for (AppId id = {CLUSTER_TIME, SPARED}; id.number <= APPS_PER_ROUND; id.number += SPARED) {
        g_assert_cmpint(cluster_find_app(site->rm->cluster, id)->state, ==, APP_ACCEPTED);
    }
}

static void play_round(guint32 seed, int node_port)
{
    g_autoptr(Site) site = site_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const char *const *pairs = PAIRS(setting_name(SETTING_SETTLE_MS), "0");
    site_start_with_store(site, pairs);
    g_autoptr(Conf) conf = conf_ref(site->rm->conf);
    site_stop(site);
    Maker maker = {site->arena, random, conf_resource_types(conf), CLUSTER_TIME, node_port};
    Pb__RegisterNodeRequest *node = proto_new(site->arena, register_node_request);
    Resource capacity = resource_of(1024 * 1024, 1024);
    node->node = node_id_to_proto(site->arena, "127.0.0.1", node_port);
    node->resource = resource_to_proto(site->arena, maker.types, &capacity);
    fill_store(&maker, conf, node);
    for (int start = 0; start < 2; start++) {
        site_start_with_store(site, pairs);
        g_assert_nonnull(site_call(site, PORT_TRACKER, "registerNodeManager", node));
        g_assert_nonnull(site_heartbeat(site, node_port, 0));
        check_apps(site);
        site_stop(site);
    }
}

TEST(odd_records, are_all_listed_and_leave_the_others_whole)
{
    if (!g_test_subprocess()) { /* which keeps the errors that are logged out of the output */
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stderr("*its record is damaged*");
        return;
    }
    HostPort node = {.host = "127.0.0.1"};
    int listener = net_listen(&node, NULL);
    g_assert_cmpint(listener, >=, 0);
    for (guint32 seed = 1; seed <= ROUNDS; seed++) {
        play_round(seed, node.port);
    }
    close(listener);
}
