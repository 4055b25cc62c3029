/* The znodes, as Hadoop would find them and leave them. */
#include "server.h"

#include <string.h>

#define APP "application_1700000000000_"
#define ATTEMPT "appattempt_1700000000000_"
#define SPLITS "RMAppRoot/HIERARCHIES"
#define SPLIT_INDEX "yarn.resourcemanager.zk-appid-node.split-index"
#define VERSION_1_5 "\x08\x01\x10\x05"
#define KILLED "\x28\x0a" /* a record with only its final state */

static int try_the_lock(Rig *rig, zhandle_t *session)
{
    const char *lock = full_path(rig, "RM_ZK_FENCING_LOCK");
    zoo_op_t operations[2];
    zoo_op_result_t results[2];
    zoo_create_op_init(&operations[0], lock, "", 0, &ZOO_OPEN_ACL_UNSAFE, 0, NULL, 0);
    zoo_delete_op_init(&operations[1], lock, -1);
    return zoo_multi(session, 2, operations, results);
}

/* As "scheme:id:bits ...", with an id up to its first colon or "@". */
static const char *acl_of(Rig *rig, const char *path)
{
    struct ACL_vector acl = {0};
    g_assert_cmpint(zoo_get_acl(outsider(), full_path(rig, path), &acl, NULL), ==, ZOK);
    const char *text = "";
    for (int i = 0; i < acl.count; i++) {
        const struct Id *id = &acl.data[i].id;
        text = arena_printf(rig->arena, "%s%s%s:%.*s:%d", text, i > 0 ? " " : "", id->scheme,
                            (int)strcspn(id->id, ":@"), id->id, acl.data[i].perms);
    }
    deallocate_ACL_vector(&acl);
    return text;
}

static void assert_fenced(Rig *rig)
{
    put_app(rig, 99, "too late");
    assert_contains(rig_failed_commit(rig, ERROR_DENIED), "another ResourceManager has claimed");
    g_array_set_size(rig->changes, 0);
    g_autoptr(GError) error = NULL;
    g_assert_false(store_verify(rig->store, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_DENIED);
    assert_text(children_of(rig, "RMAppRoot"), "HIERARCHIES");
}

TEST(zookeeper, the_layout_is_hadoops)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_restart(rig);
    put_app(rig, 12, "app");
    put_attempt(rig, 12, 3, "attempt");
    rig_commit(rig);
    assert_text(children_of(rig, ""), "AMRMTokenSecretManagerRoot EpochNode ProxyCARoot RMAppRoot "
                                      "RMDTSecretManagerRoot RMVersionNode ReservationSystemRoot "
                                      "WeftRoot");
    assert_text(data_of(rig, "RMVersionNode"), VERSION_1_5);
    assert_text(data_of(rig, "EpochNode"), "\x08\x01");
    assert_text(children_of(rig, SPLITS), "1 2 3 4");
    assert_text(data_of(rig, "RMAppRoot/" APP "0012"), "app");
    assert_text(data_of(rig, "RMAppRoot/" APP "0012/" ATTEMPT "0012_000003"), "attempt");
    assert_text(children_of(rig, "RMDTSecretManagerRoot/RMDelegationTokensRoot"), "1 2 3 4");
    /* Hadoop would fail on empty data in either. */
    g_assert_null(data_of(rig, "AMRMTokenSecretManagerRoot"));
    g_assert_null(data_of(rig, "RMDTSecretManagerRoot/RMDTSequentialNumber"));
    assert_text(data_of(rig, "WeftRoot"), "format=1 epoch=1 acl=1");
    assert_text(children_of(rig, "WeftRoot/Live"), APP "0012");
}

#define DELEGATION "RMDTSecretManagerRoot/"
#define TOKENS DELEGATION "RMDelegationTokensRoot"

TEST(zookeeper, tokens_lie_where_hadoops_do_and_stay_under_their_split_index)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    write_znode(rig, TOKENS "/RMDelegationToken_4", "a");
    write_znode(rig, TOKENS "/1/RMDelegationToken_000/5", "b");
    write_znode(rig, TOKENS "/4/RMDelegationToken_/0006", "c");
    write_znode(rig, TOKENS "/RMDelegationToken_07", "not as Hadoop names them");
    write_znode(rig, DELEGATION "RMDTMasterKeysRoot/DelegationKey_3", "key");
    write_znode(rig, DELEGATION "RMDTSequentialNumber", "last");
    rig_set(rig, "yarn.resourcemanager.zk-delegation-token-node.split-index", "2");
    rig_restart(rig);
    assert_text(rig_tokens(rig), "keys 3=key tokens 4=a 5=b 6=c counter last");
    put_numbered(rig, CHANGE_TOKEN, 4, "renewed");
    put_numbered(rig, CHANGE_TOKEN, 5, NULL);
    put_numbered(rig, CHANGE_TOKEN, 12345, "new");
    rig_commit(rig);
    assert_text(data_of(rig, TOKENS "/RMDelegationToken_4"), "renewed");
    assert_text(children_of(rig, TOKENS "/1"), "");
    assert_text(data_of(rig, TOKENS "/2/RMDelegationToken_123/45"), "new");
}

TEST(zookeeper, hadoops_store_is_taken_up_and_the_rest_left_alone)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    const char *token = "RMDTSecretManagerRoot/RMDelegationTokensRoot/RMDelegationToken_4";
    write_znode(rig, token, "token");
    write_znode(rig, "RMVersionNode", VERSION_1_5);
    write_znode(rig, "EpochNode", "\x08\x11");
    write_znode(rig, "RM_ZK_FENCING_LOCK", NULL);
    write_znode(rig, "AMRMTokenSecretManagerRoot", "keys");
    write_znode(rig, "RMAppRoot/" APP "0001", KILLED);
    write_znode(rig, "RMAppRoot/" APP "0002", "damaged");
    write_znode(rig, "RMAppRoot/" APP "0002/" ATTEMPT "0002_000001", NULL);
    write_znode(rig, "RMAppRoot/" APP "0002/" ATTEMPT "0009_000002", "another's");
    write_znode(rig, "RMAppRoot/" APP "0003", NULL);
    write_znode(rig, "RMAppRoot/" APP "4", "not as Hadoop names them");
    write_znode(rig, "RMAppRoot/stray", "");
    for (int start = 0; start < 2; start++) {
        assert_text(rig_restart(rig), "2=damaged(1=) 3=");
        g_assert_cmpint(rig->inheritance->epoch, ==, 17 + start);
        assert_text(rig_text(rig, rig->inheritance->master_keys), "keys");
        assert_text(rig_notes(rig), start == 0 ? NULL : "");
        assert_text(rig_ended(rig), "1=" KILLED);
    }
    assert_text(data_of(rig, token), "token");
    put_app(rig, 2, NULL);
    rig_commit(rig);
    g_assert_null(children_of(rig, "RMAppRoot/" APP "0002"));
}

TEST(zookeeper, wefts_own_znodes_are_not_trusted_after_hadoop)
{
    /* Without work-preserving recovery, Hadoop leaves the epoch as it is. */
    for (int raises_epoch = 0; raises_epoch < 2; raises_epoch++) {
        g_autoptr(Rig) rig = rig_on_zookeeper();
        rig_restart(rig);
        put_app(rig, 1, "a");
        put_app(rig, 2, "b");
        put_note(rig, "stale", "");
        rig_commit(rig);
        open_root(rig);
        write_znode(rig, "EpochNode", raises_epoch ? "\x08\x02" : "\x08\x01");
        write_znode(rig, "RMAppRoot/" APP "0001", KILLED);
        write_znode(rig, "RMAppRoot/" APP "0003", "c");
        assert_text(rig_restart(rig), "2=b 3=c");
        g_assert_null(rig_notes(rig));
        assert_text(rig_restart(rig), "2=b 3=c");
        assert_text(rig_notes(rig), "");
    }
}

TEST(zookeeper, a_claim_after_weft_does_not_read_ended_applications)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_restart(rig);
    put_ended_app(rig, 1, "a");
    put_app(rig, 2, "b");
    rig_commit(rig);
    struct ACL_vector unreadable = {1, &(struct ACL){ZOO_PERM_ADMIN, ZOO_ANYONE_ID_UNSAFE}};
    const char *path = full_path(rig, "RMAppRoot/" APP "0001");
    g_assert_cmpint(zoo_set_acl(outsider(), path, -1, &unreadable), ==, ZOK);
    assert_text(rig_restart(rig), "2=b");
}

TEST(zookeeper, an_application_stays_under_the_split_index_that_it_began_with)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    for (int split = 0; split <= 4; split++) {
        rig_set(rig, SPLIT_INDEX, arena_printf(rig->arena, "%d", split));
        rig_restart(rig);
        put_app(rig, 12340 + split, "old");
        rig_commit(rig);
    }
    rig_set(rig, SPLIT_INDEX, "7");
    rig_restart(rig);
    for (int split = 0; split <= 4; split++) {
        put_ended_app(rig, 12340 + split, "new");
        put_attempt(rig, 12340 + split, 1, "x");
    }
    rig_commit(rig);
    assert_text(children_of(rig, "RMAppRoot"), "HIERARCHIES " APP "12340");
    assert_text(data_of(rig, SPLITS "/1/" APP "1234/1"), "new");
    assert_text(data_of(rig, SPLITS "/2/" APP "123/42/" ATTEMPT "12342_000001"), "x");
    assert_text(data_of(rig, SPLITS "/3/" APP "12/343"), "new");
    assert_text(data_of(rig, SPLITS "/4/" APP "1/2344"), "new");
    rig_restart(rig);
    assert_text(rig_ended(rig), "12340=new(1=x) 12341=new(1=x) 12342=new(1=x) 12343=new(1=x) "
                                "12344=new(1=x)");
}

TEST(zookeeper, a_parent_goes_with_its_last_application)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_set(rig, SPLIT_INDEX, "4");
    rig_restart(rig);
    put_app(rig, 1, "a");
    put_app(rig, 2, "b");
    rig_commit(rig);
    rig_set(rig, SPLIT_INDEX, "1");
    rig_restart(rig);
    put_app(rig, 1, NULL);
    rig_commit(rig);
    assert_text(children_of(rig, SPLITS "/4/" APP), "0002");
    put_app(rig, 2, NULL);
    rig_commit(rig);
    assert_text(children_of(rig, SPLITS "/4"), "");
}

TEST(zookeeper, another_minor_version_is_taken_as_hadoop_takes_it)
{
    const char *const versions[] = {"\x08\x01\x10\x03", "\x08\x01\x10\x06"};
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        g_autoptr(Rig) rig = rig_on_zookeeper();
        write_znode(rig, "RMVersionNode", versions[i]);
        rig_restart(rig);
        assert_text(data_of(rig, "RMVersionNode"), VERSION_1_5);
    }
}

TEST(zookeeper, what_is_newer_or_damaged_is_refused_untouched)
{
    const struct {
        const char *path, *data;
        ErrorCode code;
        const char *message;
    } cases[] = {
        {"RMVersionNode", "\x08\x02\x10\x01", ERROR_UNSUPPORTED, "has Hadoop's version 2.1"},
        {"WeftRoot", "format=2 more", ERROR_UNSUPPORTED, "has version 2, from a later Weft"},
        {"RMVersionNode", "\xff", ERROR_INVALID, "RMVersionNode cannot be understood"},
        {"EpochNode", NULL, ERROR_INVALID, "EpochNode cannot be understood"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_on_zookeeper();
        write_znode(rig, cases[i].path, cases[i].data);
        assert_contains(rig_refusal(rig, cases[i].code), cases[i].message);
        assert_text(children_of(rig, ""), cases[i].path);
        assert_text(data_of(rig, cases[i].path), cases[i].data);
        g_assert_cmpint(stat_of(rig, "").aversion, ==, 0);
    }
}

/* ---- Fencing and access ---- */

TEST(zookeeper, a_claim_keeps_others_from_the_lock)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    write_znode(rig, "", NULL);
    g_assert_cmpint(try_the_lock(rig, outsider()), ==, ZOK);
    rig_restart(rig);
    g_assert_cmpint(try_the_lock(rig, outsider()), ==, ZNOAUTH);
    assert_text(acl_of(rig, ""), "world:anyone:19 digest:weft:12");
    assert_text(acl_of(rig, "RMAppRoot"), "world:anyone:31");
}

TEST(zookeeper, hadoop_fences_it_by_the_root_alone)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_restart(rig);
    struct ACL entries[] = {{ZK_READ | ZK_WRITE | ZK_ADMIN, ZOO_ANYONE_ID_UNSAFE},
                            {ZK_CREATE | ZK_DELETE, {(char *)"digest", (char *)"rm2:hash"}}};
    struct ACL_vector acl = {G_N_ELEMENTS(entries), entries};
    g_assert_cmpint(zoo_set_acl(outsider(), full_path(rig, ""), -1, &acl), ==, ZOK);
    assert_fenced(rig);
}

TEST(zookeeper, a_hadoop_that_leaves_the_root_open_fences_it_by_the_epoch)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_restart(rig);
    open_root(rig);
    write_znode(rig, "EpochNode", "\x08\x02");
    assert_fenced(rig);
}

#define ALICE "digest:alice:K55odWt76SjFnfwCsZ5L72FCdDo=" /* of alice:one:two */
#define BOB "digest:bob:aFnHqA5HUvhX60rqCf39/PPARzs="     /* of bob:three */

TEST(zookeeper, access_lists_and_credentials_may_come_from_files)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    const char *acl = scratch_write(rig->scratch, "acl", ALICE ":rwcda,\n world:anyone:r\n");
    const char *auth = scratch_write(rig->scratch, "auth", "digest:alice:one:two\n");
    rig_set(rig, "yarn.resourcemanager.zk-acl", arena_printf(rig->arena, "@%s", acl));
    rig_set(rig, "hadoop.zk.auth", arena_printf(rig->arena, "@ %s", auth));
    rig_restart(rig);
    put_app(rig, 1, "a");
    rig_commit(rig);
    assert_text(acl_of(rig, "RMAppRoot/" APP "0001"), "digest:alice:31 world:anyone:1");
    assert_text(acl_of(rig, ""), "digest:alice:19 world:anyone:1 digest:weft:12");
    assert_text(rig_restart(rig), "1=a");
    rig_set(rig, "hadoop.zk.auth", "digest:alice:wrong");
    assert_contains(rig_refusal(rig, ERROR_CONFIG), "see hadoop.zk.auth");
    rig_set(rig, "hadoop.zk.auth", "unknown:scheme");
    assert_contains(rig_refusal(rig, ERROR_CONFIG), "authentication failed");
}

TEST(zookeeper, the_scheme_auth_keeps_strangers_out_and_still_fences)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_set(rig, "hadoop.zk.acl", "auth::rwcda");
    rig_set(rig, "hadoop.zk.auth", "digest:yarn:password");
    rig_restart(rig);
    put_app(rig, 1, "a");
    rig_commit(rig);
    g_autoptr(Store) first = g_steal_pointer(&rig->store);
    assert_text(rig_restart(rig), "1=a");
    put_app(rig, 2, "b");
    g_assert_false(store_commit(first, rig->changes, NULL));
    rig_commit(rig);
    const char *keys = full_path(rig, "AMRMTokenSecretManagerRoot");
    g_assert_cmpint(zoo_get(outsider(), keys, 0, NULL, &(int){0}, NULL), ==, ZNOAUTH);
}

static void set_root_acl(Rig *rig, const char *acl, const char *credential)
{
    rig_set(rig, "yarn.resourcemanager.zk-state-store.root-node.acl", acl);
    rig_set(rig, "hadoop.zk.auth", credential);
}

TEST(zookeeper, each_of_a_pair_may_have_a_root_access_list_of_its_own)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_make_highly_available(rig);
    set_root_acl(rig, "world:anyone:rwa," ALICE ":cd", "digest:alice:one:two");
    rig_restart(rig);
    assert_text(acl_of(rig, ""), "world:anyone:19 digest:alice:12");
    set_root_acl(rig, "world:anyone:rwa," BOB ":cd", "digest:bob:three");
    g_autoptr(Store) second = rig_new_store(rig);
    g_autoptr(Inheritance) inheritance = store_claim(second, NULL);
    g_assert_cmpint(inheritance->epoch, ==, 1);
    assert_fenced(rig);
    set_root_acl(rig, "world:anyone:rwa," BOB ":cd", "digest:alice:one:two");
    assert_contains(rig_refusal(rig, ERROR_CONFIG), "RM_ZK_FENCING_LOCK: not authenticated");
}

TEST(zookeeper, an_address_may_have_a_chroot_which_must_exist)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_set(rig, "hadoop.zk.address",
            arena_printf(rig->arena, "localhost:%u%s", server_port(), full_path(rig, "jail")));
    rig_set(rig, "yarn.resourcemanager.zk-state-store.parent-path", "/rm");
    assert_contains(rig_refusal(rig, ERROR_CONFIG), "hadoop.zk.address: ZooKeeper has no znode /");
    write_znode(rig, "jail", NULL);
    rig_restart(rig);
    put_app(rig, 1, "a");
    rig_commit(rig);
    assert_text(rig_restart(rig), "1=a");
    assert_text(data_of(rig, "jail/rm/ZKRMStateRoot/RMAppRoot/" APP "0001"), "a");
}

/* ---- Sizes ---- */

TEST(zookeeper, the_largest_record_fits_in_a_packet)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_restart(rig);
    size_t limit = store_record_limit(rig->store);
    for (int app = 1; app <= 3; app++) {
        put_app(rig, app, rig_filler(rig, limit));
    }
    rig_commit(rig);
    rig_restart(rig);
    const StoredApp *last = rig->inheritance->apps->pdata[2];
    g_assert_cmpuint(g_bytes_get_size(last->record), ==, limit);
    put_app(rig, 4, rig_filler(rig, limit + 1));
    assert_contains(rig_failed_commit(rig, ERROR_LIMIT), "takes at most 1015808");
}

TEST(zookeeper, a_lower_limit_is_exact_and_a_higher_one_needs_the_server)
{
    g_autoptr(Rig) rig = rig_on_zookeeper();
    rig_set(rig, "yarn.resourcemanager.zk-max-znode-size.bytes", "1000");
    rig_restart(rig);
    g_assert_cmpuint(store_record_limit(rig->store), ==, 1000);
    rig_set(rig, "yarn.resourcemanager.zk-max-znode-size.bytes", "4000000");
    rig_set(rig, "hadoop.zk.num-retries", "0");
    rig_restart(rig);
    put_app(rig, 1, rig_filler(rig, 2000000));
    assert_contains(rig_failed_commit(rig, ERROR_UNREACHABLE), "jute.maxbuffer");
}
