/* Who may do what on a node. A refusal costs that call only. */
#include "nm/rig.h"

static void assert_not_started(Rig *rig, const Pb__Token *token, ErrorCode code, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(rig_try_start(rig, token, rig_spec(rig, "touch $OUT/ran"), &error));
    g_assert_error(error, WEFT_ERROR, (int)code);
    assert_contains(error->message, words);
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, "echo fine")), ==, "fine\n");
    g_assert_false(scratch_has(rig->scratch, "ran"));
}

TEST(tokens, a_forged_or_expired_container_token_starts_nothing)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    ContainerClaims claims = rig_claims(rig);
    Pb__Token *genuine = rig_sign(rig, &claims);
    claims.resource = resource_of(4096, 1);
    Pb__Token *enlarged = rig_sign(rig, &claims);
    enlarged->password = genuine->password;
    assert_not_started(rig, enlarged, ERROR_BAD_TOKEN, "");

    claims.expiry_time = 1;
    assert_not_started(rig, rig_sign(rig, &claims), ERROR_BAD_TOKEN, "expired");

    Pb__Token junk = *genuine;
    junk.identifier = blob_of("\xff\xff\xff", 3);
    assert_not_started(rig, &junk, ERROR_BAD_TOKEN, "");
    assert_not_started(rig, NULL, ERROR_BAD_TOKEN, "");

    /* None of that has used up the container's id. */
    g_assert_true(rig_try_start(rig, genuine, rig_spec(rig, "exit 5"), NULL));
    rig_assert_end(rig, claims.id, 5, "");
    assert_not_started(rig, genuine, ERROR_FAILED, "relaunch the same container");
}

TEST(tokens, a_genuine_token_for_something_else_starts_nothing)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    ContainerClaims claims = rig_claims(rig);
    claims.node = "127.0.0.1:1";
    assert_not_started(rig, rig_sign(rig, &claims), ERROR_BAD_TOKEN, "is for the node");
    claims = rig_claims(rig);
    claims.rm_id--;
    assert_not_started(rig, rig_sign(rig, &claims), ERROR_BAD_CONTAINER, "previous RM");
    claims = rig_claims(rig);
    claims.id.attempt.app.number++;
    assert_not_started(rig, rig_sign(rig, &claims), ERROR_FAILED, "Unauthorized");
    claims = rig_claims(rig);
    claims.user = "../alice";
    assert_not_started(rig, rig_sign(rig, &claims), ERROR_FAILED, "cannot name a directory");
}

TEST(tokens, only_a_token_for_this_node_logs_in)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    pid_t pid;
    Pb__ContainerList *list = rig_list_of(rig, rig_launch_sleeper(rig, &pid));
    Pb__Token *forged = rig_node_token(rig);
    forged->password.data[0] ^= 1;
    const Pb__Token *const logins[] = {
        forged,
        node_token_new(rig->arena, rig->node_keys, rig->last_id.attempt, "127.0.0.1", 1, rig->user),
        NULL,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logins); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(rig_call(rig, logins[i], "stopContainers", list, &error));
        g_assert_error(error, WEFT_ERROR, (logins[i] != NULL ? ERROR_BAD_TOKEN : ERROR_DENIED));
    }
    g_assert_cmpint(rig_status(rig, rig->last_id, NULL)->stage, ==,
                    PB__CONTAINER_STATUS__STAGE__RUNNING);
}

TEST(tokens, a_container_obeys_any_attempt_of_its_application_and_no_other)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    pid_t pid;
    ContainerId id = rig_launch_sleeper(rig, &pid);
    rig->last_id.attempt.app.number++;
    const Pb__StopReply *reply =
        rig_call(rig, rig_node_token(rig), "stopContainers", rig_list_of(rig, id), NULL);
    g_assert_cmpuint(reply->n_failures, ==, 1);
    g_assert_null(rig_status(rig, id, NULL));
    Pb__SignalRequest *signal = proto_new(rig->arena, signal_request);
    signal->container = container_id_to_proto(rig->arena, id);
    signal->command = PB__SIGNAL_REQUEST__COMMAND__FORCEFUL_SHUTDOWN;
    g_assert_null(rig_call(rig, rig_node_token(rig), "signalToContainer", signal, NULL));

    rig->last_id.attempt = (AttemptId){id.attempt.app, 2};
    rig_stop(rig, id);
    rig_assert_end(rig, id, EXIT_STATUS_KILLED_BY_MASTER, "");
}

TEST(tokens, a_master_keeps_its_access_while_keys_roll)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    pid_t pid;
    ContainerId id = rig_launch_sleeper(rig, &pid);
    const Pb__Token *first = rig_node_token(rig);
    for (int roll = 0; roll < 3; roll++) {
        key_ring_announce(rig->node_keys);
        key_ring_announce(rig->container_keys);
        rig_send_orders(rig);
        key_ring_activate(rig->node_keys);
        key_ring_activate(rig->container_keys);
    }
    g_assert_nonnull(rig_call(rig, first, "getContainerStatuses", rig_list_of(rig, id), NULL));
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, "echo fine")), ==, "fine\n");
}
