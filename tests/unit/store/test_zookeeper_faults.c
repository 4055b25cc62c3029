/* A server that goes away, and answers that are lost. */
#include "relay.h"
#include "server.h"

#include <signal.h>

/* As the journal does. On a busy machine a short timeout may pass with no fault at all. */
static void commit_patiently(Rig *rig)
{
    for (int tries = 0; !store_commit(rig->store, rig->changes, NULL); tries++) {
        g_assert_cmpint(tries, <, 60);
    }
    g_array_set_size(rig->changes, 0);
}

static Rig *rig_with_a_short_timeout(void)
{
    Rig *rig = rig_on_zookeeper();
    rig_set(rig, "hadoop.zk.timeout-ms", "1000");
    rig->store = rig_new_store(rig);
    for (int tries = 0; (rig->inheritance = store_claim(rig->store, NULL)) == NULL; tries++) {
        g_assert_cmpint(tries, <, 60);
    }
    rig_set(rig, "hadoop.zk.timeout-ms", "10000");
    put_app(rig, 1, "a");
    commit_patiently(rig);
    return rig;
}

TEST(zookeeper_faults, a_server_that_dies_is_waited_for)
{
    g_autoptr(Rig) rig = rig_with_a_short_timeout();
    server_kill();
    put_app(rig, 2, "b");
    assert_contains(rig_failed_commit(rig, ERROR_UNREACHABLE), "ZooKeeper: cannot");
    rig_set(rig, "hadoop.zk.timeout-ms", "200");
    g_autoptr(Store) second = rig_new_store(rig);
    g_autoptr(GError) error = NULL;
    g_assert_null(store_claim(second, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_UNREACHABLE);
    server_start();
    commit_patiently(rig);
    rig_set(rig, "hadoop.zk.timeout-ms", "10000");
    assert_text(rig_restart(rig), "1=a 2=b");
}

TEST(zookeeper_faults, the_store_outlasts_its_session)
{
    g_autoptr(Rig) rig = rig_with_a_short_timeout();
    server_signal(SIGSTOP);
    put_app(rig, 2, "b");
    rig_failed_commit(rig, ERROR_UNREACHABLE);
    rig_failed_commit(rig, ERROR_UNREACHABLE);
    server_signal(SIGCONT);
    commit_patiently(rig);
    assert_text(rig_restart(rig), "1=a 2=b");
}

TEST(zookeeper_faults, a_new_session_does_not_take_the_store_back)
{
    g_autoptr(Rig) rig = rig_with_a_short_timeout();
    server_signal(SIGSTOP);
    put_app(rig, 2, "b");
    rig_failed_commit(rig, ERROR_UNREACHABLE);
    server_signal(SIGCONT);
    g_autoptr(Store) first = g_steal_pointer(&rig->store);
    rig_restart(rig);
    g_autoptr(GError) error = NULL;
    do {
        g_clear_error(&error);
        g_assert_false(store_commit(first, rig->changes, &error));
    } while (error_code(error) == ERROR_UNREACHABLE);
    g_assert_error(error, WEFT_ERROR, ERROR_DENIED);
    rig_commit(rig);
}

static void *interrupt_soon(void *store)
{
    g_usleep(100000);
    store_interrupt(store);
    return NULL;
}

TEST(zookeeper_faults, a_call_that_hangs_can_be_interrupted)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_set(rig, "hadoop.zk.timeout-ms", "60000");
    rig_restart(rig);
    server_signal(SIGSTOP);
    GThread *thread = g_thread_new("interrupter", interrupt_soon, rig->store);
    put_app(rig, 1, "a");
    assert_contains(rig_failed_commit(rig, ERROR_FAILED), "interrupted");
    g_thread_join(thread);
    server_signal(SIGCONT);
}

static void claim_and_write(Rig *rig)
{
    assert_text(rig_restart(rig), "1=old(1=x)");
    g_assert_null(rig_notes(rig));
    put_app(rig, 1, NULL);
    put_app(rig, 2, "b");
    put_attempt(rig, 2, 1, "y");
    put_note(rig, "large", rig_filler(rig, 600000)); /* so that there are several transactions */
    put_ended_app(rig, 3, "c");
    put_note(rig, "large", "no more");
    rig_commit(rig);
}

TEST(zookeeper_faults, any_one_answer_may_be_lost)
{
    int writes = 0;
    for (bool has_cut = true; has_cut; writes++) {
        g_autoptr(Rig) rig = rig_on_zookeeper();
        const char *app = "RMAppRoot/HIERARCHIES/1/application_1700000000000_000/1";
        write_znode(rig, app, "old");
        write_znode(rig, arena_printf(rig->arena, "%s/appattempt_1700000000000_0001_000001", app),
                    "x");
        g_autoptr(Relay) relay = relay_new(rig);
        relay_cut_after(relay, writes);
        claim_and_write(rig);
        int64_t epoch = rig->inheritance->epoch;
        has_cut = relay_has_cut(relay);
        relay_cut_after(relay, -1);
        assert_text(rig_restart(rig), "2=b(1=y)");
        assert_text(rig_ended(rig), "3=c");
        assert_text(rig_notes(rig), "large=no more");
        g_assert_cmpint(rig->inheritance->epoch, ==, epoch + 1);
        assert_text(children_of(rig, "RMAppRoot/HIERARCHIES/1"), "");
        g_clear_pointer(&rig->store, store_free);
    }
    g_assert_cmpint(writes, >, 7);
}

/* Whose change of the root's access it was cannot be told, so that one loses them. */
TEST(zookeeper_faults, a_claim_with_a_lost_answer_keeps_the_notes_if_it_is_sure_of_them)
{
    for (int writes = 0; writes < 2; writes++) {
        g_autoptr(Rig) rig = rig_on_zookeeper();
        g_autoptr(Relay) relay = relay_new(rig);
        rig_restart(rig);
        put_app(rig, 1, "a");
        put_note(rig, "node", "draining");
        rig_commit(rig);
        relay_cut_after(relay, writes);
        assert_text(rig_restart(rig), "1=a");
        g_assert_true(relay_has_cut(relay));
        assert_text(rig_notes(rig), writes == 0 ? NULL : "node=draining");
        g_clear_pointer(&rig->store, store_free);
    }
}

/* Every transaction names the version of Weft's znode that it was made for. */
TEST(zookeeper_faults, a_lost_answer_outdates_what_may_still_be_on_its_way)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    g_autoptr(Relay) relay = relay_new(rig);
    rig_restart(rig);
    int32_t version = stat_of(rig, "WeftRoot").version;
    relay_cut_after(relay, 0);
    put_app(rig, 1, "a");
    rig_commit(rig);
    g_assert_cmpint(stat_of(rig, "WeftRoot").version, ==, version + 1);

    write_znode(rig, "WeftRoot", data_of(rig, "WeftRoot"));
    put_app(rig, 2, "b");
    rig_commit(rig);
    g_assert_cmpint(stat_of(rig, "WeftRoot").version, ==, version + 3);
    assert_text(rig_restart(rig), "1=a 2=b");
    g_clear_pointer(&rig->store, store_free);
}
