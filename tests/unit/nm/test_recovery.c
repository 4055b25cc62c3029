/* A NodeManager that is freed wherever it happens to be, and another on the same state. */
#include "nm/keep.h"
#include "nm/rig.h"
#include "port.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define NM "yarn.nodemanager."

typedef struct {
    Rig *rig;
    int port_holder; /* keeps the node's port from others while the node is away */
    GPtrArray *settings;
} Node;

static void add_settings(Node *node, const char *const *settings)
{
    for (; settings != NULL && *settings != NULL; settings++) {
        g_ptr_array_insert(node->settings, (int)node->settings->len - 1,
                           arena_strdup(node->rig->arena, *settings));
    }
}

static void choose_address(Node *node)
{
    uint16_t port = 0;
    node->port_holder = hold_free_port(&port);
    add_settings(node,
                 SETTINGS(NM "address", arena_printf(node->rig->arena, "127.0.0.1:%d", port)));
}

static Rig *node_prepare(Node *node, const char *const *settings)
{
    node->rig = rig_new();
    node->settings = g_ptr_array_new();
    g_ptr_array_add(node->settings, NULL);
    choose_address(node);
    add_settings(node, SETTINGS(NM "recovery.enabled", "true", NM "recovery.dir",
                                scratch_path(node->rig->scratch, "state")));
    add_settings(node, settings);
    return node->rig;
}

static void restart(Node *node)
{
    g_ptr_array_set_size(node->rig->ends, 0);
    rig_start(node->rig, (const char *const *)node->settings->pdata);
}

static Rig *node_start(Node *node, const char *const *settings)
{
    node_prepare(node, settings);
    restart(node);
    return node->rig;
}

static void node_clear(Node *node)
{
    rig_free(node->rig);
    close(node->port_holder);
    g_ptr_array_unref(node->settings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Node, node_clear)

static void vanish(Rig *rig)
{
    g_clear_pointer(&rig->nm, nm_free);
}

static State *open_state(Rig *rig)
{
    vanish(rig);
    return state_open(rig->loop, scratch_path(rig->scratch, "state"), NULL);
}

static Pb__LaunchSpec *needing(Rig *rig, const char *name, const char *script)
{
    Pb__LaunchSpec *spec = rig_spec(rig, script);
    rig_add_file(rig, spec, "input", name)->visibility = PB__LOCAL_FILE__VISIBILITY__PRIVATE;
    return spec;
}

static const char *copy_of(Rig *rig, const char *name)
{
    return rig_output(rig, needing(rig, name, "cat input >/dev/null; readlink -n input"));
}

static void forget(Rig *rig, ContainerId id)
{
    proto_append(rig->arena, rig->orders, containers_to_forget,
                 container_id_to_proto(rig->arena, id));
    rig_send_orders(rig);
}

TEST(recovery, the_registration_tells_all_about_an_adopted_container)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    ContainerClaims claims = rig_claims(rig);
    claims.partition = "gpu";
    claims.request_id = 12;
    claims.creation_time = 34;
    g_assert_true(rig_try_start(rig, rig_sign(rig, &claims),
                                rig_spec(rig, "touch $OUT/up; exec sleep 120"), NULL));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "up"));
    restart(&node);
    g_assert_cmpuint(rig->registration->n_apps, ==, 1);
    g_assert_cmpuint(rig->registration->n_containers, ==, 1);
    const Pb__ExistingContainer *told = rig->registration->containers[0];
    g_assert_cmpint(told->state, ==, PB__CONTAINER_STATE__CONTAINER_RUNNING);
    g_assert_cmpint(told->resource->memory_mb, ==, 128);
    g_assert_cmpint(told->priority->value, ==, 7);
    g_assert_cmpstr(told->partition, ==, "gpu");
    g_assert_cmpint(told->request_id, ==, 12);
    g_assert_cmpint(told->creation_time, ==, 34);
    g_assert_true(told->has_version && told->has_execution);
    rig_stop(rig, claims.id);
    rig_assert_end(rig, claims.id, EXIT_STATUS_KILLED_BY_MASTER, "");
}

TEST(recovery, an_end_is_kept_until_it_is_to_be_forgotten_and_its_token_stays_used)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    ContainerClaims claims = rig_claims(rig);
    const Pb__Token *token = rig_sign(rig, &claims);
    g_assert_true(rig_try_start(rig, token, rig_spec(rig, "echo why >&2; exit 5"), NULL));
    rig_assert_end(rig, claims.id, 5, "why");
    restart(&node);
    g_assert_cmpint(rig->registration->containers[0]->exit_status, ==, 5);
    rig_assert_end(rig, claims.id, 5, "why");
    forget(rig, claims.id);
    restart(&node);
    g_assert_cmpuint(rig->registration->n_containers, ==, 0);
    g_autoptr(GError) error = NULL;
    g_assert_false(rig_try_start(rig, token, rig_spec(rig, "true"), &error));
    assert_contains(error->message, "relaunch");
}

TEST(recovery, a_master_still_logs_in_with_a_key_that_has_long_been_replaced)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    pid_t pid;
    ContainerId id = rig_launch_sleeper(rig, &pid);
    const Pb__Token *login = rig_node_token(rig);
    for (int roll = 0; roll < 4; roll++) {
        key_ring_announce(rig->node_keys);
        key_ring_activate(rig->node_keys);
        restart(&node);
    }
    g_assert_nonnull(rig_call(rig, login, "stopContainers", rig_list_of(rig, id), NULL));
    rig_assert_end(rig, id, EXIT_STATUS_KILLED_BY_MASTER, "");
}

TEST(recovery, a_container_token_of_the_key_before_still_works_but_not_of_the_manager_before)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    ContainerClaims first = rig_claims(rig);
    ContainerClaims second = rig_claims(rig);
    const Pb__Token *tokens[] = {rig_sign(rig, &first), rig_sign(rig, &second)};
    key_ring_announce(rig->container_keys);
    key_ring_activate(rig->container_keys);
    restart(&node);
    g_assert_true(rig_try_start(rig, tokens[0], rig_spec(rig, "true"), NULL));
    rig->rm_id++;
    restart(&node);
    g_autoptr(GError) error = NULL;
    g_assert_false(rig_try_start(rig, tokens[1], rig_spec(rig, "true"), &error));
    g_assert_error(error, WEFT_ERROR, ERROR_BAD_CONTAINER);
}

TEST(recovery, a_kill_is_finished_and_keeps_its_cause)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    ContainerId id = rig_launch(rig, rig_spec(rig, "touch $OUT/up; sleep 120"));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "up"));
    State *state = open_state(rig);
    /* As if the node had stored the order, and died before it could pass it on. */
    GArray *records =
        state_take(state, KEPT_CONTAINER, &pb__kept_container__descriptor, rig->arena);
    Pb__KeptContainer kept =
        *(const Pb__KeptContainer *)g_array_index(records, StateRecord, 0).message;
    g_array_unref(records);
    proto_set(&kept, exit_status, EXIT_STATUS_KILLED_BY_MASTER);
    state_put(state, KEPT_CONTAINER, container_id_text(id).text, &kept);
    state_close(state);
    restart(&node);
    rig_assert_end(rig, id, EXIT_STATUS_KILLED_BY_MASTER, "");
}

TEST(recovery, an_acknowledged_stop_keeps_its_cause)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    ContainerId id = rig_launch(rig, rig_spec(rig, "trap '' TERM; touch $OUT/up; sleep 120"));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "up"));
    rig_stop(rig, id);
    restart(&node);
    rig_assert_end(rig, id, EXIT_STATUS_KILLED_BY_MASTER, "by the ApplicationMaster");
}

TEST(recovery, the_memory_limit_still_holds)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    ContainerId id =
        rig_launch(rig, rig_spec(rig, "touch $OUT/up; until [ -e $OUT/go ]; do sleep 0.01; done; "
                                      "dd if=/dev/zero bs=160M count=1 | sleep 120"));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "up"));
    restart(&node);
    scratch_write(rig->scratch, "go", "");
    rig_assert_end(rig, id, EXIT_STATUS_EXCEEDED_PMEM, "of 128 MB physical memory used");
}

TEST(recovery, the_cache_survives_with_its_holds_and_loses_its_strays)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    scratch_run(rig->scratch, "truncate -s 1M held idle");
    const char *held = copy_of(rig, "held");
    const char *idle = copy_of(rig, "idle");
    ContainerId id = rig_launch(rig, needing(rig, "held", "touch $OUT/up; exec sleep 120"));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "up"));
    const char *stray = scratch_write(rig->scratch, "local/usercache/alice/filecache/7_tmp/x", "");
    restart(&node);
    g_assert_cmpstr(copy_of(rig, "idle"), ==, idle);
    RIG_AWAIT(rig, !scratch_has(rig->scratch, stray));

    add_settings(&node, SETTINGS(NM "localizer.cache.target-size-mb", "0"));
    restart(&node);
    RIG_AWAIT(rig, !scratch_has(rig->scratch, idle));
    restart(&node);
    g_assert_true(scratch_has(rig->scratch, held));
    rig_stop(rig, id);
    RIG_AWAIT(rig, !scratch_has(rig->scratch, held));
}

/* The key is spelled out as in tests/fixtures/node-state-1, whose paths are of another machine. */
TEST(recovery, a_copy_that_the_first_release_stored_is_used)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    Pb__KeptCopy kept = PB__KEPT_COPY__INIT;
    kept.source = scratch_write(rig->scratch, "file", "text");
    kept.key =
        arena_printf(rig->arena, "25 %zu 0 %" G_GINT64_FORMAT " usercache/alice/filecache%s",
                     strlen(kept.source), scratch_modified_ms(rig->scratch, "file"), kept.source);
    kept.root = scratch_path(rig->scratch, "local");
    kept.directory = "usercache/alice/filecache/77";
    kept.bytes = 4;
    State *state = open_state(rig);
    kept.path = scratch_write(rig->scratch, "local/usercache/alice/filecache/77/file", "text");
    state_put(state, KEPT_COPY, "77", &kept);
    state_close(state);
    restart(&node);
    g_assert_cmpstr(copy_of(rig, "file"), ==, kept.path);
}

TEST(recovery, an_application_keeps_its_files_and_is_cleaned_up_in_the_end)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    scratch_write(rig->scratch, "file", "text");
    Pb__LaunchSpec *spec =
        rig_spec(rig, "echo -n . >>$LOCAL_DIRS/shuffle; cat $LOCAL_DIRS/shuffle; readlink input");
    rig_add_file(rig, spec, "input", "file");
    const char *first = rig_output(rig, spec);
    restart(&node);
    g_assert_cmpstr(rig_output(rig, spec), ==, arena_printf(rig->arena, ".%s", first));

    proto_append(rig->arena, rig->orders, finished_apps,
                 app_id_to_proto(rig->arena, rig->last_id.attempt.app));
    rig_send_orders(rig);
    restart(&node);
    g_assert_cmpuint(rig->registration->n_apps, ==, 0);
    RIG_AWAIT(rig, *scratch_list(rig->scratch, "local/usercache/alice/appcache") == '\0');
    g_assert_cmpstr(scratch_list(rig->scratch, "logs"), !=, "");
    add_settings(&node, SETTINGS(NM "log.retain-seconds", "0"));
    restart(&node);
    RIG_AWAIT(rig, *scratch_list(rig->scratch, "logs") == '\0');

    restart(&node);
    ContainerClaims late = rig_claims(rig);
    g_autoptr(GError) error = NULL;
    g_assert_false(rig_try_start(rig, rig_sign(rig, &late), spec, &error));
    assert_contains(error->message, "has finished");
}

TEST(recovery, an_unsupervised_stop_ends_containers_but_not_their_application)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    pid_t pid;
    ContainerId id = rig_launch_sleeper(rig, &pid);
    nm_stop(rig->nm);
    RIG_AWAIT(rig, rig->stopped);
    g_assert_true(rig->unregistered && !process_is_alive(pid));
    restart(&node);
    rig_assert_end(rig, id, EXIT_STATUS_ABORTED, "shutting down");
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, "echo fine")), ==, "fine\n");
}

TEST(recovery, a_supervised_node_that_is_decommissioned_ends_its_containers)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, SETTINGS(NM "recovery.supervised", "true"));
    pid_t pid;
    rig_launch_sleeper(rig, &pid);
    proto_set(rig->orders, action, PB__NODE_ACTION__ACTION_SHUTDOWN);
    RIG_AWAIT(rig, rig->stopped);
    g_assert_false(process_is_alive(pid));
}

TEST(recovery, under_another_address_it_is_another_node)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    pid_t pid;
    ContainerId id = rig_launch_sleeper(rig, &pid);
    int former = node.port_holder;
    choose_address(&node);
    close(former);
    restart(&node);
    rig_assert_end(rig, id, EXIT_STATUS_ABORTED, "has restarted as");
    g_assert_false(process_is_alive(pid));
}

TEST(recovery, a_reboot_costs_the_containers_and_the_cache_and_is_not_their_fault)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    scratch_write(rig->scratch, "file", "text");
    const char *copy = copy_of(rig, "file");
    ContainerId id = rig_launch(rig, rig_spec(rig, "echo $PPID >pid; mv pid $OUT; exec sleep 120"));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "pid"));
    Pb__KeptRun run = PB__KEPT_RUN__INIT;
    run.node = rig_claims(rig).node;
    run.boot_id = "an earlier one";
    State *state = open_state(rig);
    state_put(state, KEPT_RUN, "last", &run);
    state_close(state);
    pid_t shim = (pid_t)g_ascii_strtoll(scratch_read(rig->scratch, "pid"), NULL, 10);
    kill(shim, SIGKILL);
    RIG_AWAIT(rig, !process_is_alive(shim));
    restart(&node);
    rig_assert_end(rig, id, EXIT_STATUS_ABORTED, "its machine restarted");
    RIG_AWAIT(rig, !scratch_has(rig->scratch, copy));
}

/* The node goes after one turn of the loop more each time, until that is after the end. */
TEST(recovery, at_whatever_step_the_node_goes_a_container_runs_just_once)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    for (int turns = 0, ended = false; !ended; turns++) {
        const char *name = arena_printf(rig->arena, "input%d", turns);
        scratch_write(rig->scratch, name, ".");
        ContainerId id =
            rig_launch(rig, needing(rig, name, "cat input >>$OUT/$CONTAINER_ID; exit 7"));
        for (int turn = 0; turn < turns; turn++) {
            loop_step(rig->loop);
        }
        ended = rig->ends->len > 0;
        restart(&node);
        rig_assert_end(rig, id, 7, "");
        g_assert_cmpstr(scratch_read(rig->scratch, container_id_text(id).text), ==, ".");
        forget(rig, id);
        g_ptr_array_set_size(rig->ends, 0);
    }
    RIG_AWAIT(rig, *scratch_list(rig->scratch, "local/nmPrivate") == '\0');
}

TEST(recovery, a_container_keeps_its_new_size_and_version_and_reports_them_again)
{
    g_auto(Node) node = {0};
    Rig *rig = node_start(&node, NULL);
    ContainerClaims claims = rig_claims(rig);
    g_assert_true(rig_try_start(rig, rig_sign(rig, &claims),
                                rig_spec(rig, "touch $OUT/ran; sleep 600"), NULL));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "ran"));
    claims.version = 2;
    claims.resource = resource_of(4096, 2);
    Pb__UpdateRequest *request = proto_new(rig->arena, update_request);
    proto_append(rig->arena, request, tokens, rig_sign(rig, &claims));
    g_assert_nonnull(rig_call(rig, rig_node_token(rig), "updateContainer", request, NULL));
    vanish(rig);
    restart(&node);
    g_assert_cmpint(rig->registration->containers[0]->version, ==, 2);
    g_assert_cmpint(rig->registration->containers[0]->resource->memory_mb, ==, 4096);
    g_assert_cmpuint(rig->heartbeat->status->n_increased, ==, 1);
}
