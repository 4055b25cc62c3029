/*
 * Any bytes, as any file of the label store, are read or refused; what was read survives writing.
 */
#include "fuzz.h"
#include "rm/labels/format.h"

static const char *const TAGS[] = {"ssd", NULL};

static Blob blob_of_array(const GByteArray *bytes)
{
    return blob_of(bytes->data, bytes->len);
}

static void check_round_trip(const LabelTable *table)
{
    g_autoptr(GByteArray) mirror = label_mirror_write(table, TAGS);
    g_autoptr(GByteArray) supplement = label_supplement_write(table, TAGS);
    g_autoptr(LabelTable) plain = label_table_new();
    g_assert_true(label_mirror_read(blob_of_array(mirror), plain, NULL));
    g_assert_cmpint(plain->plural_count, ==, 0);
    g_autoptr(LabelTable) whole = label_table_copy(plain);
    g_assert_true(label_supplement_read(blob_of_array(supplement), plain, whole, NULL));
    label_tree_for_each (table->assignments, entry) {
        const Assignment *each = g_tree_node_key(entry);
        g_assert_true(g_strv_equal((const char *const *)each->labels,
                                   label_table_find(whole, each->host, each->port)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Blob bytes = blob_of(data, size);
    g_autoptr(LabelTable) table = label_table_new();
    if (label_mirror_read(bytes, table, NULL)) {
        check_round_trip(table);
    }

    g_autoptr(LabelTable) logged = label_table_new();
    g_autoptr(GError) error = NULL;
    size_t torn = 0;
    g_assert_true(label_log_read(bytes, logged, &torn, &error) == (error == NULL));
    g_assert_cmpuint(torn, <=, size);
    if (error == NULL) {
        check_round_trip(logged);
    }

    g_autoptr(LabelTable) restored = label_table_copy(table);
    label_supplement_read(bytes, table, restored, NULL);
    return 0;
}
