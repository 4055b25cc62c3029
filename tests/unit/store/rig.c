#include "rig.h"

#include <string.h>

Rig *rig_on_sqlite(void)
{
    Rig *rig = g_new(Rig, 1);
    *rig = (Rig){
        .arena = arena_new(),
        .scratch = scratch_new(),
        .settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .changes = changes_new(),
    };
    rig_set(rig, "yarn.resourcemanager.recovery.enabled", "true");
    rig_set(rig, "hadoop.tmp.dir", scratch_path(rig->scratch, "tmp"));
    return rig;
}

void rig_free(Rig *rig)
{
    store_free(rig->store);
    inheritance_free(rig->inheritance);
    g_array_unref(rig->changes);
    g_hash_table_unref(rig->settings);
    scratch_free(rig->scratch);
    arena_free(rig->arena);
    g_free(rig);
}

void rig_set(Rig *rig, const char *name, const char *value)
{
    g_hash_table_insert(rig->settings, g_strdup(name), g_strdup(value));
}

void rig_make_highly_available(Rig *rig)
{
    rig_set(rig, "yarn.resourcemanager.ha.enabled", "true");
    rig_set(rig, "yarn.resourcemanager.cluster-id", "c");
    rig_set(rig, "yarn.resourcemanager.ha.rm-ids", "a,b");
    rig_set(rig, "yarn.resourcemanager.ha.id", "a");
    rig_set(rig, "yarn.resourcemanager.hostname.a", "127.0.0.1");
    rig_set(rig, "yarn.resourcemanager.hostname.b", "127.0.0.2");
}

Conf *rig_conf(const Rig *rig)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, rig->settings);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);) {
        g_ptr_array_add(pairs, name);
        g_ptr_array_add(pairs, value);
    }
    g_ptr_array_add(pairs, NULL);
    g_autoptr(GError) error = NULL;
    Conf *conf = conf_from_pairs((const char *const *)pairs->pdata, ROLE_RESOURCEMANAGER, &error);
    g_assert_no_error(error);
    return conf;
}

Store *rig_new_store(const Rig *rig)
{
    g_autoptr(Conf) conf = rig_conf(rig);
    g_autoptr(GError) error = NULL;
    Store *store = store_new(conf, &error);
    g_assert_no_error(error);
    return store;
}

static void claim_anew(Rig *rig, GError **error)
{
    store_free(rig->store);
    inheritance_free(rig->inheritance);
    rig->store = rig_new_store(rig);
    rig->inheritance = store_claim(rig->store, error);
}

const char *rig_restart(Rig *rig)
{
    g_autoptr(GError) error = NULL;
    claim_anew(rig, &error);
    g_assert_no_error(error);
    return rig_apps_text(rig, rig->inheritance->apps);
}

const char *rig_refusal(Rig *rig, ErrorCode code)
{
    g_autoptr(GError) error = NULL;
    claim_anew(rig, &error);
    g_assert_null(rig->inheritance);
    g_assert_error(error, WEFT_ERROR, (int)code);
    g_clear_pointer(&rig->store, store_free);
    return arena_strdup(rig->arena, error->message);
}

/* ---- Writing ---- */

static void add(Rig *rig, Change change, const char *record)
{
    change.id.app.cluster_time = CLUSTER_TIME;
    change.record = record != NULL ? g_bytes_new(record, strlen(record)) : NULL;
    g_array_append_val(rig->changes, change);
}

void put_app(Rig *rig, int number, const char *record)
{
    add(rig, (Change){.kind = CHANGE_APP, .id.app.number = number}, record);
}

void put_ended_app(Rig *rig, int number, const char *record)
{
    add(rig, (Change){.kind = CHANGE_APP, .id.app.number = number, .has_ended = true}, record);
}

void put_attempt(Rig *rig, int app, int number, const char *record)
{
    add(rig, (Change){.kind = CHANGE_ATTEMPT, .id = {{.number = app}, number}}, record);
}

void put_keys(Rig *rig, const char *record)
{
    add(rig, (Change){.kind = CHANGE_MASTER_KEYS}, record);
}

void put_note(Rig *rig, const char *name, const char *record)
{
    add(rig, (Change){.kind = CHANGE_NOTE, .name = g_strdup(name)}, record);
}

void put_numbered(Rig *rig, ChangeKind kind, int number, const char *record)
{
    add(rig, (Change){.kind = kind, .number = number}, record);
}

static int by_number(gconstpointer a, gconstpointer b)
{
    return ((const StoredRecord *)a)->number - ((const StoredRecord *)b)->number;
}

static const char *records_text(Rig *rig, GArray *records)
{
    const char *text = "";
    g_array_sort(records, by_number);
    for (guint i = 0; i < records->len; i++) {
        const StoredRecord *each = &g_array_index(records, StoredRecord, i);
        text =
            arena_printf(rig->arena, "%s %d=%s", text, each->number, rig_text(rig, each->record));
    }
    return text;
}

const char *rig_tokens(Rig *rig)
{
    const StoredTokens *stored = &rig->inheritance->delegation;
    return arena_printf(rig->arena, "keys%s tokens%s counter %s", records_text(rig, stored->keys),
                        records_text(rig, stored->tokens),
                        stored->counter != NULL ? rig_text(rig, stored->counter) : "none");
}

void rig_commit(Rig *rig)
{
    g_autoptr(GError) error = NULL;
    bool is_stored = store_commit(rig->store, rig->changes, &error);
    g_assert_no_error(error);
    g_assert_true(is_stored);
    g_array_set_size(rig->changes, 0);
}

const char *rig_failed_commit(Rig *rig, ErrorCode code)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(store_commit(rig->store, rig->changes, &error));
    g_assert_error(error, WEFT_ERROR, (int)code);
    return arena_strdup(rig->arena, error->message);
}

/* ---- Reading ---- */

const char *rig_text(Rig *rig, GBytes *bytes)
{
    if (bytes == NULL) {
        return NULL;
    }
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    return arena_printf(rig->arena, "%.*s", (int)size, size > 0 ? data : "");
}

const char *rig_filler(Rig *rig, size_t size)
{
    g_autofree char *text = g_strnfill(size, 'x');
    return arena_strdup(rig->arena, text);
}

const char *rig_apps_text(Rig *rig, const GPtrArray *apps)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < apps->len; i++) {
        const StoredApp *app = apps->pdata[i];
        g_assert_cmpint(app->id.cluster_time, ==, CLUSTER_TIME);
        g_string_append_printf(text, "%s%d=%s", i > 0 ? " " : "", app->id.number,
                               rig_text(rig, app->record));
        for (guint place = 0; place < app->attempts->len; place++) {
            const StoredAttempt *attempt = &g_array_index(app->attempts, StoredAttempt, place);
            g_string_append_printf(text, "%c%d=%s", place == 0 ? '(' : ',', attempt->number,
                                   rig_text(rig, attempt->record));
        }
        g_string_append(text, app->attempts->len > 0 ? ")" : "");
    }
    return arena_strdup(rig->arena, text->str);
}

const char *rig_ended(Rig *rig)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) ids = store_list_ended(rig->store, &error);
    g_assert_no_error(error);
    g_autoptr(GPtrArray) apps = store_read_apps(rig->store, (AppId *)ids->data, ids->len, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(apps->len, ==, ids->len);
    return rig_apps_text(rig, apps);
}

const char *rig_notes(Rig *rig)
{
    GHashTable *notes = rig->inheritance->notes;
    if (notes == NULL) {
        return NULL;
    }
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(notes), (GCompareFunc)g_strcmp0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const GList *name = names; name != NULL; name = name->next) {
        g_string_append_printf(text, "%s%s=%s", name != names ? " " : "", (char *)name->data,
                               rig_text(rig, g_hash_table_lookup(notes, name->data)));
    }
    return arena_strdup(rig->arena, text->str);
}
