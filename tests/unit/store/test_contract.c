/* What store.h promises, of each back end. */
#include "rig.h"

#define ON(group, name, new_rig)      \
    TEST(group, name)                 \
    {                                 \
        g_autoptr(Rig) rig = new_rig; \
        name(rig);                    \
    }

#ifdef HAVE_ZOOKEEPER
static Rig *rig_on_split_znodes(void)
{
    Rig *rig = rig_on_zookeeper();
    rig_set(rig, "yarn.resourcemanager.zk-appid-node.split-index", "2");
    rig_set(rig, "yarn.resourcemanager.zk-delegation-token-node.split-index", "2");
    return rig;
}
#define ON_ZOOKEEPER(name) \
    ON(contract_zookeeper, name, rig_on_zookeeper()) ON(contract_split, name, rig_on_split_znodes())
#else
#define ON_ZOOKEEPER(name)
#endif

#define CONTRACT(name)                         \
    static void name(Rig *rig);                \
    ON(contract_sqlite, name, rig_on_sqlite()) \
    ON_ZOOKEEPER(name)                         \
    static void name(Rig *rig)

CONTRACT(a_new_store_is_empty)
{
    assert_text(rig_restart(rig), "");
    g_assert_cmpint(rig->inheritance->epoch, ==, 0);
    g_assert_null(rig->inheritance->master_keys);
    g_assert_null(rig_notes(rig));
    assert_text(rig_ended(rig), "");
    rig_commit(rig);
    g_assert_true(store_verify(rig->store, NULL));
}

CONTRACT(each_holder_has_the_next_epoch)
{
    rig_set(rig, "yarn.resourcemanager.epoch", "7");
    for (int epoch = 7; epoch < 10; epoch++) {
        rig_restart(rig);
        g_assert_cmpint(rig->inheritance->epoch, ==, epoch);
    }
}

CONTRACT(epochs_go_round_in_their_range)
{
    rig_set(rig, "yarn.resourcemanager.epoch", "100");
    rig_set(rig, "yarn.resourcemanager.epoch.range", "3");
    for (int start = 0; start < 5; start++) {
        rig_restart(rig);
        g_assert_cmpint(rig->inheritance->epoch, ==, 100 + start % 3);
    }
}

CONTRACT(an_epoch_that_no_id_can_carry_is_refused)
{
    rig_set(rig, "yarn.resourcemanager.epoch", "8388607");
    rig_restart(rig);
    assert_contains(rig_refusal(rig, ERROR_INVALID), "8388608, which no container id can carry");
}

CONTRACT(records_come_back_oldest_first)
{
    rig_restart(rig);
    put_app(rig, 10000, "c");
    put_app(rig, 9999, "b");
    put_app(rig, 2, "a");
    put_attempt(rig, 2, 1000000, "z");
    put_attempt(rig, 2, 3, "y");
    put_attempt(rig, 2, 1, "x");
    put_keys(rig, "keys");
    rig_commit(rig);
    assert_text(rig_restart(rig), "2=a(1=x,3=y,1000000=z) 9999=b 10000=c");
    assert_text(rig_text(rig, rig->inheritance->master_keys), "keys");
    assert_text(rig_ended(rig), "");
}

CONTRACT(a_record_is_any_bytes_or_none)
{
    rig_restart(rig);
    put_app(rig, 1, "");
    put_attempt(rig, 1, 1, "");
    put_note(rig, "empty", "");
    g_autoptr(GBytes) binary = g_bytes_new("\0\xff\0", 3);
    Change keys = {.kind = CHANGE_MASTER_KEYS, .record = g_bytes_ref(binary)};
    g_array_append_val(rig->changes, keys);
    rig_commit(rig);
    assert_text(rig_restart(rig), "1=(1=)");
    assert_text(rig_notes(rig), "empty=");
    g_assert_true(g_bytes_equal(rig->inheritance->master_keys, binary));
}

CONTRACT(the_last_change_counts)
{
    rig_restart(rig);
    put_app(rig, 1, "first");
    put_attempt(rig, 1, 1, "first");
    put_attempt(rig, 1, 1, "second");
    put_app(rig, 2, "gone");
    put_attempt(rig, 2, 1, "gone");
    put_app(rig, 2, NULL);
    put_app(rig, 2, "back");
    put_keys(rig, "old");
    rig_commit(rig);
    put_app(rig, 1, "second");
    put_keys(rig, NULL);
    rig_commit(rig);
    assert_text(rig_restart(rig), "1=second(1=second) 2=back");
    g_assert_null(rig->inheritance->master_keys);
}

CONTRACT(an_application_takes_its_attempts_with_it)
{
    rig_restart(rig);
    for (int app = 1000; app <= 10000; app *= 10) { /* one id begins with the other */
        put_app(rig, app, "a");
        put_attempt(rig, app, 1, "x");
        put_attempt(rig, app, 2, "y");
    }
    rig_commit(rig);
    put_app(rig, 1000, NULL);
    put_attempt(rig, 10000, 1, NULL);
    rig_commit(rig);
    put_app(rig, 1000, "new");
    rig_commit(rig);
    assert_text(rig_restart(rig), "1000=new 10000=a(2=y)");
}

CONTRACT(removing_what_is_not_there_is_no_error)
{
    rig_restart(rig);
    put_app(rig, 1, NULL);
    put_attempt(rig, 2, 1, NULL);
    put_note(rig, "none", NULL);
    put_keys(rig, NULL);
    rig_commit(rig);
    assert_text(rig_restart(rig), "");
}

CONTRACT(ended_applications_are_left_for_later)
{
    rig_restart(rig);
    for (int app = 5; app >= 1; app--) {
        put_app(rig, app, "running");
        put_attempt(rig, app, 1, "x");
    }
    rig_commit(rig);
    put_ended_app(rig, 4, "d");
    put_ended_app(rig, 1, "a");
    put_ended_app(rig, 3, "c");
    put_ended_app(rig, 6, "f");
    rig_commit(rig);
    assert_text(rig_restart(rig), "2=running(1=x) 5=running(1=x)");
    put_ended_app(rig, 2, "b");
    put_app(rig, 3, NULL);
    put_ended_app(rig, 7, "g");
    rig_commit(rig);
    assert_text(rig_ended(rig), "1=a(1=x) 4=d(1=x) 6=f");
}

CONTRACT(reading_keeps_the_order_and_leaves_out_the_missing)
{
    rig_restart(rig);
    put_app(rig, 1, "a");
    put_ended_app(rig, 3, "c");
    rig_commit(rig);
    const AppId ids[] = {{CLUSTER_TIME, 3}, {CLUSTER_TIME, 2}, {1, 1}, {CLUSTER_TIME, 1}};
    g_autoptr(GPtrArray) apps = store_read_apps(rig->store, ids, G_N_ELEMENTS(ids), NULL);
    assert_text(rig_apps_text(rig, apps), "3=c 1=a");
}

CONTRACT(a_note_has_any_name_and_lasts)
{
    rig_restart(rig);
    const char *const names[] = {"", "..", "a/b", "a%2Fb", "h:1", "\t\xc3\xa9", "dropped"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        put_note(rig, names[i], arena_printf(rig->arena, "%zu", i));
    }
    rig_commit(rig);
    put_note(rig, "dropped", NULL);
    put_note(rig, "h:1", "new");
    rig_commit(rig);
    for (int start = 0; start < 2; start++) {
        rig_restart(rig);
        assert_text(rig_notes(rig), "=0 \t\xc3\xa9=5 ..=1 a%2Fb=3 a/b=2 h:1=new");
    }
}

CONTRACT(a_name_that_is_too_long_is_refused)
{
    rig_restart(rig);
    put_note(rig, rig_filler(rig, 512), "fits");
    rig_commit(rig);
    put_note(rig, rig_filler(rig, 513), "does not");
    assert_contains(rig_failed_commit(rig, ERROR_LIMIT), "more than 512 bytes");
}

CONTRACT(one_commit_may_be_very_large)
{
    const guint count = 2500;
    rig_restart(rig);
    const char *record = rig_filler(rig, 1000);
    for (guint app = 1; app <= count; app++) {
        put_app(rig, (int)app, record);
        put_attempt(rig, (int)app, 1, record);
    }
    rig_commit(rig);
    rig_restart(rig);
    g_assert_cmpuint(rig->inheritance->apps->len, ==, count);
    for (guint i = 0; i < count; i++) {
        const StoredApp *app = rig->inheritance->apps->pdata[i];
        g_assert_cmpint(app->id.number, ==, i + 1);
        g_assert_cmpuint(app->attempts->len, ==, 1);
        put_app(rig, app->id.number, NULL);
    }
    rig_commit(rig);
    assert_text(rig_restart(rig), "");
    assert_text(rig_ended(rig), "");
}

CONTRACT(a_commit_may_be_repeated)
{
    rig_restart(rig);
    put_app(rig, 1, "a");
    rig_commit(rig);
    put_attempt(rig, 1, 1, "x");
    put_app(rig, 1, NULL);
    put_app(rig, 2, "b");
    put_attempt(rig, 2, 1, "y");
    g_assert_true(store_commit(rig->store, rig->changes, NULL));
    rig_commit(rig);
    put_app(rig, 1, "again");
    rig_commit(rig);
    assert_text(rig_restart(rig), "1=again 2=b(1=y)");
}

CONTRACT(delegation_tokens_are_put_replaced_and_removed)
{
    rig_restart(rig);
    assert_text(rig_tokens(rig), "keys tokens counter none");
    put_numbered(rig, CHANGE_TOKEN_KEY, 1, "old");
    put_numbered(rig, CHANGE_TOKEN_KEY, 2, "new");
    put_numbered(rig, CHANGE_TOKEN, 1, "a");
    put_numbered(rig, CHANGE_TOKEN, 2, "b");
    put_numbered(rig, CHANGE_TOKEN, 123456, "c");
    put_numbered(rig, CHANGE_TOKEN_COUNTER, 0, "last");
    rig_commit(rig);
    put_numbered(rig, CHANGE_TOKEN_KEY, 1, NULL);
    put_numbered(rig, CHANGE_TOKEN, 1, NULL);
    put_numbered(rig, CHANGE_TOKEN, 2, "renewed");
    put_numbered(rig, CHANGE_TOKEN, 9, NULL);
    g_assert_true(store_commit(rig->store, rig->changes, NULL));
    rig_commit(rig);
    rig_restart(rig);
    assert_text(rig_tokens(rig), "keys 2=new tokens 2=renewed 123456=c counter last");
}

CONTRACT(after_an_interruption_every_call_fails)
{
    rig_restart(rig);
    store_interrupt(rig->store);
    put_app(rig, 1, "a");
    assert_contains(rig_failed_commit(rig, ERROR_FAILED), "interrupted");
    g_assert_false(store_verify(rig->store, NULL));
    g_assert_null(store_list_ended(rig->store, NULL));
    g_assert_null(store_read_apps(rig->store, &(AppId){CLUSTER_TIME, 1}, 1, NULL));
    assert_text(rig_restart(rig), "");
}

/* SQLite refuses the second, and ZooKeeper the first. */
CONTRACT(there_are_never_two_holders)
{
    rig_restart(rig);
    g_autoptr(Store) second = rig_new_store(rig);
    g_autoptr(GError) error = NULL;
    g_autoptr(Inheritance) inheritance = store_claim(second, &error);
    put_app(rig, 1, "a");
    bool first_writes = store_commit(rig->store, rig->changes, error == NULL ? &error : NULL);
    g_assert_error(error, WEFT_ERROR, ERROR_DENIED);
    g_assert_cmpint(first_writes, ==, inheritance == NULL);
    g_assert_cmpint(store_verify(rig->store, NULL), ==, first_writes);
}
