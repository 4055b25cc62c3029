/* Which store a configuration gets, and what is said of it. */
#include "rig.h"
#include "zk/sasl.h"

#define CLASS "yarn.resourcemanager.store.class"
#define FILE_STORE "tmp/yarn/system/rmstore/FSRMStateRoot"

/* A line for each finding of that severity. */
static const char *found(Rig *rig, Severity severity)
{
    g_autoptr(Conf) conf = rig_conf(rig);
    g_autoptr(Findings) findings = findings_new();
    store_check(conf, findings);
    const char *text = "";
    for (size_t i = 0; i < findings_count(findings); i++) {
        const Finding *finding = findings_at(findings, i);
        if (finding->severity == severity) {
            text = arena_printf(rig->arena, "%s%s\n", text, finding->message);
        }
    }
    return text;
}

static void assert_waits_for_consent(Rig *rig, const char *cause)
{
    assert_contains(found(rig, FINDING_ERROR), cause);
    assert_contains(rig_refusal(rig, ERROR_CONFIG), cause);
    assert_contains(rig_refusal(rig, ERROR_CONFIG), "set weft.store.start-empty to true");
    g_assert_false(scratch_has(rig->scratch, "tmp/weft"));
    rig_set(rig, "weft.store.start-empty", "true");
    assert_text(found(rig, FINDING_ERROR), "");
    rig_restart(rig);
    put_app(rig, 1, "a");
    rig_commit(rig);
    assert_text(rig_restart(rig), "1=a");
    rig_set(rig, "weft.store.start-empty", "false");
    assert_text(found(rig, FINDING_ERROR), "");
    assert_text(rig_restart(rig), "1=a");
}

TEST(check, a_file_store_that_holds_something_stops_the_first_start)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    scratch_write(rig->scratch, FILE_STORE "/EpochNode", "Hadoop's");
    assert_waits_for_consent(rig, FILE_STORE " is not empty");
    assert_text(scratch_read(rig->scratch, FILE_STORE "/EpochNode"), "Hadoop's");
}

TEST(check, so_does_a_leveldb_store)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    rig_set(rig, CLASS, STORE_PACKAGE "LeveldbRMStateStore");
    rig_set(rig, "fs.defaultFS", "hdfs://nn");
    assert_text(found(rig, FINDING_ERROR), "");
    scratch_write(rig->scratch, "tmp/yarn/system/rmstore/yarn-rm-state/CURRENT", "");
    assert_waits_for_consent(rig, "yarn-rm-state is not empty");
}

TEST(check, so_does_a_store_that_cannot_be_read)
{
    const char *const cases[][3] = {
        {"yarn.resourcemanager.fs.state-store.uri", "hdfs://nn/rm", "cannot be read: hdfs://nn/rm"},
        {"fs.defaultFS", "hdfs://nn", "cannot be read: hdfs://nn/"},
        {"fs.default.name", "hdfs://nn", "cannot be read: hdfs://nn/"},
        {"yarn.resourcemanager.fs.state-store.uri", "file:///dev/null", "Not a directory"},
        {CLASS, "org.example.Store", "the store of org.example.Store cannot be read"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_on_sqlite();
        rig_set(rig, cases[i][0], cases[i][1]);
        assert_waits_for_consent(rig, cases[i][2]);
    }
}

TEST(check, an_empty_file_store_does_not)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    scratch_run(rig->scratch, "mkdir -p " FILE_STORE);
    assert_text(found(rig, FINDING_ERROR), "");
    assert_text(found(rig, FINDING_WARNING), "");
}

TEST(check, the_classes_that_keep_nothing_get_sqlite_and_a_warning)
{
    const char *const classes[] = {STORE_PACKAGE "MemoryRMStateStore",
                                   STORE_PACKAGE "NullRMStateStore"};
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        g_autoptr(Rig) rig = rig_on_sqlite();
        rig_set(rig, CLASS, classes[i]);
        assert_text(found(rig, FINDING_ERROR), "");
        assert_contains(found(rig, FINDING_WARNING), "keeps applications in /");
    }
}

TEST(check, a_temporary_directory_is_advised_against)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    rig_set(rig, "weft.store.dir", "/var/lib/../tmp/weft");
    assert_contains(found(rig, FINDING_ADVICE), "/var/tmp/weft/store.db lies in a temporary");
    rig_set(rig, "weft.store.dir", "file:///tmp");
    assert_contains(found(rig, FINDING_ADVICE), " /tmp/store.db lies in a temporary");
    rig_set(rig, "weft.store.dir", "/tmpest/weft");
    assert_text(found(rig, FINDING_ADVICE), "");
}

TEST(check, the_directory_must_be_local)
{
    const char *const paths[] = {"hdfs:///weft", "file://host/weft", "/${unknown}/weft"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(Rig) rig = rig_on_sqlite();
        rig_set(rig, "weft.store.dir", paths[i]);
        assert_contains(found(rig, FINDING_ERROR), "is not a local directory");
        assert_contains(rig_refusal(rig, ERROR_CONFIG), "is not a local directory");
    }
}

TEST(check, high_availability_with_recovery_needs_zookeeper)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    rig_make_highly_available(rig);
    assert_contains(found(rig, FINDING_ERROR), "must share their store");
    g_autoptr(Conf) conf = rig_conf(rig);
    g_assert_null(store_new(conf, NULL));
    rig_set(rig, "yarn.resourcemanager.recovery.enabled", "false");
    assert_text(found(rig, FINDING_ERROR), "");
}

#ifdef HAVE_ZOOKEEPER
TEST(check, mistakes_about_zookeeper_are_found_with_no_server)
{
    const char *const cases[][3] = {
        {"hadoop.zk.address", " ", "names no server"},
        {"hadoop.zk.address", "127.0.0.1:99999", "hadoop.zk.address: "},
        {"hadoop.zk.address", "127.0.0.1/yarn/", "is not the path of a znode"},
        {"yarn.resourcemanager.zk-state-store.parent-path", "rmstore", "is not the path"},
        {"yarn.resourcemanager.zk-acl", "world:anyone:all", "entry 1 is not SCHEME:ID:PERM"},
        {"hadoop.zk.acl", "auth::rwcda", "the scheme auth names nobody"},
        {"hadoop.zk.acl", "@/dev/null/acl", "/dev/null/acl: "},
        {"hadoop.zk.auth", "digest:a:b,secret", "entry 2 is not SCHEME:CREDENTIAL"},
        {"hadoop.zk.auth", "sasl:yarn", "but by hadoop.zk.kerberos.principal"},
        {"hadoop.zk.auth", "x509:yarn", "no TLS"},
        {"hadoop.zk.acl", "sasl:rm:rwcda", "lets in only SASL logins"},
        {"hadoop.zk.ssl.enabled", "true", "hadoop.zk.ssl.enabled: Weft has no TLS"},
        {"yarn.resourcemanager.zk-client-ssl.enabled", "true", "client-ssl.enabled: Weft has no"},
        {"hadoop.zk.kerberos.keytab", "/etc/rm.keytab",
         zk_sasl_is_built_in() ? "principal is empty" : "`make zookeeper-sasl`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_on_sqlite();
        rig_set(rig, CLASS, STORE_PACKAGE "ZKRMStateStore");
        rig_set(rig, "hadoop.zk.address", "127.0.0.1");
        assert_text(found(rig, FINDING_ERROR), "");
        rig_set(rig, cases[i][0], cases[i][1]);
        assert_contains(found(rig, FINDING_ERROR), cases[i][2]);
        g_assert_null(g_strrstr(found(rig, FINDING_ERROR), "secret"));
    }
}

TEST(check, under_kerberos_a_store_that_the_world_can_read_is_warned_of)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    rig_set(rig, CLASS, STORE_PACKAGE "ZKRMStateStore");
    rig_set(rig, "hadoop.zk.address", "127.0.0.1");
    assert_text(found(rig, FINDING_WARNING), "");
    rig_set(rig, "hadoop.security.authentication", "kerberos");
    assert_contains(found(rig, FINDING_WARNING), "the keys of tokens");
    rig_set(rig, "hadoop.zk.auth", "digest:yarn:secret");
    rig_set(rig, "hadoop.zk.acl", "auth::rwcda,world:anyone:r");
    assert_contains(found(rig, FINDING_WARNING), "the keys of tokens");
    rig_set(rig, "hadoop.zk.acl", "auth::rwcda");
    assert_text(found(rig, FINDING_WARNING), "");
}
#else
TEST(check, a_build_with_no_client_says_so)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    rig_set(rig, CLASS, STORE_PACKAGE "ZKRMStateStore");
    assert_contains(found(rig, FINDING_ERROR), "built without ZooKeeper's client");
    g_autoptr(Conf) conf = rig_conf(rig);
    g_assert_null(store_new(conf, NULL));
}
#endif
