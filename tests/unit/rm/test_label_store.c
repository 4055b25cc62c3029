#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/labels/format.h"
#include "rm/labels/store.h"
#include "scratch.h"
#include "test.h"

#include <string.h>

static const char *const TAGS[] = {"ssd", NULL};

static LabelDirectory *directory_in(Scratch *scratch)
{
    const char *const pairs[] = {setting_name(SETTING_LABEL_STORE_DIR),
                                 scratch_path(scratch, "store"), NULL};
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_RESOURCEMANAGER, NULL);
    return label_directory_new(conf, NULL, NULL);
}

static LabelStore *open_in(Scratch *scratch)
{
    g_autoptr(GError) error = NULL;
    log_set_level(LOG_LEVEL_ERROR);
    LabelStore *store = label_store_open(directory_in(scratch), TAGS, &error);
    g_assert_no_error(error);
    return store;
}

/* "+gpu,ssd", "-gpu", or "host:port=gpu,ssd". */
static LabelChange change_of(const char *text, Arena *arena)
{
    const char *equals = strchr(text, '=');
    const char *const *names = value_split(equals != NULL ? equals + 1 : text + 1, ",", arena);
    size_t count = g_strv_length((char **)names);
    if (*text == '+') {
        Pb__AddLabelsRequest *add = proto_new(arena, add_labels_request);
        for (size_t i = 0; i < count; i++) {
            proto_append(arena, add, labels, label_to_proto(arena, names[i], true));
        }
        return (LabelChange){LABELS_ADD, {add}};
    }
    if (*text == '-') {
        Pb__RemoveLabelsRequest *removal = proto_new(arena, remove_labels_request);
        removal->names = (const char **)names;
        removal->n_names = count;
        return (LabelChange){LABELS_REMOVE, {removal}};
    }
    Pb__RelabelRequest *assign = proto_new(arena, relabel_request);
    Pb__LabelledNode *node = proto_new(arena, labelled_node);
    node->node = node_id_to_proto(arena, value_split(text, ":", arena)[0],
                                  (int)g_ascii_strtoll(strchr(text, ':') + 1, NULL, 10));
    node->labels = (const char **)names;
    node->n_labels = count;
    proto_append(arena, assign, nodes, node);
    return (LabelChange){LABELS_ASSIGN, {assign}};
}

/* Changes with spaces between. */
static void commit(LabelStore *store, const char *changes)
{
    g_autoptr(Arena) arena = arena_new();
    for (const char *const *text = value_split(changes, " ", arena); *text != NULL; text++) {
        LabelChange change = change_of(*text, arena);
        g_assert_true(label_store_commit(store, &change, TAGS, NULL));
    }
}

static void store_in(Scratch *scratch, const char *changes)
{
    g_autoptr(LabelStore) store = open_in(scratch);
    commit(store, changes);
}

static char *text_of(const LabelTable *table)
{
    GString *text = g_string_new(NULL);
    label_tree_for_each (table->labels, entry) {
        g_string_append_printf(text, "%s ", (const char *)g_tree_node_key(entry));
    }
    g_string_append_c(text, '|');
    label_tree_for_each (table->assignments, entry) {
        const Assignment *each = g_tree_node_key(entry);
        g_autofree char *labels = g_strjoinv(",", each->labels);
        g_string_append_printf(text, " %s:%d=%s", each->host, each->port, labels);
    }
    return g_string_free(text, FALSE);
}

static void assert_holds(Scratch *scratch, const char *wanted)
{
    g_autoptr(GError) error = NULL;
    bool torn = false;
    g_autoptr(LabelDirectory) directory = directory_in(scratch);
    g_autoptr(LabelTable) table = label_store_read(directory, &torn, &error);
    g_assert_no_error(error);
    g_autofree char *text = text_of(table);
    g_assert_cmpstr(text, ==, wanted);
}

/* As Hadoop would, which knows nothing of the supplement. */
static void append_record(Scratch *scratch, const char *text)
{
    g_autoptr(Arena) arena = arena_new();
    LabelChange change = change_of(text, arena);
    g_autoptr(GByteArray) record = label_record_write(&change);
    g_assert_true(g_file_set_contents(scratch_path(scratch, "record"), (const char *)record->data,
                                      record->len, NULL));
    scratch_run(scratch, "cat record >>store/nodelabel.editlog");
}

TEST(label_store, a_node_overrides_its_host_until_the_host_is_labelled_again)
{
    g_autoptr(Scratch) scratch = scratch_new();
    store_in(scratch, "+x,y a:0=x a:1=y a:2= b:1=y b:1=");
    assert_holds(scratch, "x y | a:0=x a:1=y a:2=");
    store_in(scratch, "a:0=y");
    assert_holds(scratch, "x y | a:0=y");
}

TEST(label_store, hadoops_files_get_the_label_that_decides_the_partition)
{
    g_autoptr(Scratch) scratch = scratch_new();
    store_in(scratch, "+big,gpu,ssd a:0=ssd,gpu,big b:0=ssd c:0=big,gpu -big");
    assert_holds(scratch, "gpu ssd | a:0=ssd,gpu b:0=ssd c:0=gpu");
    scratch_run(scratch, "rm store/nodelabel.weft");
    assert_holds(scratch, "gpu ssd | a:0=gpu b:0=ssd c:0=gpu");
}

TEST(label_store, what_hadoop_has_changed_since_wins)
{
    g_autoptr(Scratch) scratch = scratch_new();
    store_in(scratch, "+gpu,ssd a:0=gpu,ssd b:0=gpu,ssd c:0=gpu,ssd");
    append_record(scratch, "a:7=gpu"); /* Hadoop lists a host's running nodes beside it */
    append_record(scratch, "b:0=ssd");
    append_record(scratch, "c:0=");
    assert_holds(scratch, "gpu ssd | a:0=gpu,ssd a:7=gpu,ssd b:0=ssd");
}

TEST(label_store, a_crash_between_the_files_leaves_the_old_labels_or_the_new)
{
    g_autoptr(Scratch) scratch = scratch_new();
    store_in(scratch, "+big,fpga,gpu,ssd a:0=gpu,ssd");
    scratch_run(scratch, "cp -r store old");
    store_in(scratch, "a:0=fpga,big");
    scratch_run(scratch, "mv store new; cp -r old store; cp new/*.weft store/nodelabel.weft.next");
    assert_holds(scratch, "big fpga gpu ssd | a:0=gpu,ssd");
    scratch_run(scratch, "cp new/nodelabel.mirror store");
    assert_holds(scratch, "big fpga gpu ssd | a:0=fpga,big");
}

TEST(label_store, a_log_cut_anywhere_in_its_last_record_keeps_the_others)
{
    g_autoptr(Scratch) scratch = scratch_new();
    store_in(scratch, "+x,y a:0=x");
    append_record(scratch, "b:0=y");
    gint64 size = g_ascii_strtoll(scratch_run(scratch, "stat -c %s record"), NULL, 10);
    g_assert_cmpint(size, >, 4);
    for (gint64 cut = 1; cut < size; cut++) {
        scratch_run(scratch, "truncate -s -1 store/nodelabel.editlog");
        assert_holds(scratch, "x y | a:0=x");
    }
    store_in(scratch, "c:0=y");
    assert_holds(scratch, "x y | a:0=x c:0=y");
    g_assert_true(scratch_has(scratch, "store/nodelabel.editlog.torn"));
}

TEST(label_store, damage_is_refused_by_name_and_left_as_it_is)
{
    static const struct {
        const char *script;
        const char *cause;
    } CASES[] = {
        {"printf '\\0\\0\\0\\11\\0\\0\\0\\0\\1\\0' >>store/nodelabel.editlog",
         "nodelabel.editlog: the record at byte 12 is damaged: there is no kind 9"},
        {"printf '\\177ab' >store/nodelabel.mirror", "nodelabel.mirror: it is damaged"},
        {"sed -i 's/version 1/version 12/' store/nodelabel.weft",
         "nodelabel.weft: it has version 12, and this Weft reads version 1"},
        {"truncate -s 27 store/nodelabel.weft", "nodelabel.weft: it is damaged"},
        {"truncate -s 0 store/nodelabel.weft", "nodelabel.weft: it is damaged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        store_in(scratch, "+x");
        scratch_run(scratch, CASES[i].script);
        scratch_run(scratch, "cp -r store before");
        g_autoptr(GError) error = NULL;
        g_assert_null(label_store_open(directory_in(scratch), TAGS, &error));
        assert_contains(error->message, CASES[i].cause);
        scratch_run(scratch, "diff -r store before");
    }
}

TEST(label_store, the_old_mirror_counts_where_hadoop_left_no_other)
{
    g_autoptr(Scratch) scratch = scratch_new();
    store_in(scratch, "+x a:0=x");
    store_in(scratch, "");
    scratch_run(scratch, "mv store/nodelabel.mirror{,.old}");
    assert_holds(scratch, "x | a:0=x");
}

TEST(label_store, a_change_that_cannot_be_written_is_not_kept)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(LabelStore) store = open_in(scratch);
    commit(store, "+x");
    scratch_run(scratch, "mv store away");
    LabelChange change = change_of("+y", arena);
    g_assert_false(label_store_commit(store, &change, TAGS, NULL));
    scratch_run(scratch, "mv away store");
    commit(store, "+z");
    assert_holds(scratch, "x z |");
}

static const char *directory_of(const char *url, const char *default_fs, Arena *arena)
{
    const char *const pairs[] = {setting_name(SETTING_LABEL_STORE_DIR), url, "fs.defaultFS",
                                 default_fs, NULL};
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_RESOURCEMANAGER, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(LabelDirectory) directory = label_directory_new(conf, NULL, &error);
    return arena_strdup(arena, directory != NULL ? directory->name : error->message);
}

TEST(label_store, only_a_local_directory_or_hdfs_will_do)
{
    g_autoptr(Arena) arena = arena_new();
    g_assert_cmpstr(directory_of("file:///a/b/", "hdfs://nn", arena), ==, "/a/b");
    g_assert_cmpstr(directory_of(" FILE:/a ", "hdfs://nn", arena), ==, "/a");
    g_assert_cmpstr(directory_of("/a", "file:///", arena), ==, "/a");
    g_assert_cmpstr(directory_of("/a", "hdfs://nn", arena), ==, "hdfs://nn/a");
    assert_contains(directory_of("hdfs:///a", "file:///", arena), "names no NameNode");
    assert_contains(directory_of("/a", "s3a://b", arena), "s3a://b/a: Weft keeps labels only");
    assert_contains(directory_of("file://host/a", "file:///", arena),
                    "file://host/a is not on this machine");
}

TEST(label_store, the_usual_directory_earns_a_warning_under_kerberos)
{
    const struct {
        const char *login, *has_labels, *url;
        size_t warnings;
    } cases[] = {
        {"kerberos", "true", "", 1},
        {"kerberos", "true", "/var/lib/labels", 0},
        {"kerberos", "false", "", 0},
        {"simple", "true", "", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *const pairs[] = {"hadoop.security.authentication",
                                     cases[i].login,
                                     setting_name(SETTING_LABELS_ENABLED),
                                     cases[i].has_labels,
                                     setting_name(SETTING_LABEL_STORE_DIR),
                                     cases[i].url,
                                     NULL};
        g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_RESOURCEMANAGER, NULL);
        g_autoptr(Findings) findings = findings_new();
        label_directory_check(conf, findings);
        g_assert_cmpuint(findings_count(findings), ==, cases[i].warnings);
    }
}
