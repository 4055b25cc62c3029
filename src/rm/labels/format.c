#include "rm/labels/format.h"

#include "core/host_port.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <string.h>

#define SUPPLEMENT_TITLE "weft node labels, version "
#define SUPPLEMENT_VERSION "1"
#define SUPPLEMENT_HEADER SUPPLEMENT_TITLE SUPPLEMENT_VERSION "\n"

static bool normalize_labels(Pb__AddLabelsRequest *request, Arena *arena, GError **error)
{
    if (MAX(request->n_labels, request->n_names) > LABEL_MAX_COUNT) {
        return fail(error, ERROR_LIMIT, "a cluster may have at most %d labels", LABEL_MAX_COUNT);
    }
    size_t bare_count = request->n_labels == 0 ? request->n_names : 0;
    for (size_t i = 0; i < bare_count; i++) {
        Pb__Label *label = proto_new(arena, label);
        label->name = request->names[i];
        proto_append(arena, request, labels, label);
    }
    request->n_names = 0;
    for (size_t i = 0; i < request->n_labels; i++) {
        Pb__Label *label = request->labels[i];
        label->name = g_strstrip(arena_strdup(arena, proto_text(label->name)));
        if (!label_check_name(label->name, error)) {
            return false;
        }
    }
    return true;
}

static bool check_nodes(const Pb__RelabelRequest *request, GError **error)
{
    for (size_t i = 0; i < request->n_nodes; i++) {
        const Pb__NodeId *node = request->nodes[i]->node;
        if (node == NULL || proto_text(node->host)[0] == '\0' ||
            strlen(node->host) > NET_MAX_HOST || node->port < 0 || node->port > UINT16_MAX) {
            return fail(error, ERROR_INVALID, "entry %zu names no host, or HOST:PORT", i + 1);
        }
        if (request->nodes[i]->n_labels > LABEL_MAX_COUNT) {
            return fail(error, ERROR_LIMIT, "a node may have at most %d labels", LABEL_MAX_COUNT);
        }
    }
    return true;
}

bool label_change_normalize(LabelChange *change, Arena *arena, GError **error)
{
    if (change->kind == LABELS_ADD) {
        return normalize_labels(change->add, arena, error);
    }
    if (change->kind == LABELS_ASSIGN) {
        return check_nodes(change->assign, error);
    }
    for (size_t i = 0; i < change->remove->n_names; i++) {
        change->remove->names[i] = g_strstrip(arena_strdup(arena, change->remove->names[i]));
    }
    return true;
}

static bool apply_message(LabelChangeKind kind, Blob bytes, LabelTable *table, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    LabelChange change = {kind, {proto_decode_as(arena, label_change_type(kind), bytes, error)}};
    if (change.message == NULL || !label_change_normalize(&change, arena, error)) {
        return false;
    }
    label_table_apply(table, &change);
    return g_tree_nnodes(table->labels) <= LABEL_MAX_COUNT ||
           fail(error, ERROR_LIMIT, "a cluster may have at most %d labels", LABEL_MAX_COUNT);
}

static bool take_message(LabelChangeKind kind, Blob *rest, LabelTable *table, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Blob message;
    return (proto_take_delimited(rest, &message, &cause) &&
            apply_message(kind, message, table, &cause)) ||
           fail(error, ERROR_CONFIG, "it is damaged: %s", cause->message);
}

bool label_mirror_read(Blob bytes, LabelTable *table, GError **error)
{
    return take_message(LABELS_ADD, &bytes, table, error) &&
           (bytes.len == 0 || take_message(LABELS_ASSIGN, &bytes, table, error));
}

/* False, with `rest` as it was, unless the record is whole. */
static bool take_record(Blob *rest, uint32_t *kind, Blob *message)
{
    if (rest->len < sizeof *kind) {
        return false;
    }
    memcpy(kind, rest->data, sizeof *kind);
    *kind = GUINT32_FROM_BE(*kind);
    Blob after = blob_of(rest->data + sizeof *kind, rest->len - sizeof *kind);
    if (!proto_take_delimited(&after, message, NULL)) {
        return false;
    }
    *rest = after;
    return true;
}

static bool is_all_zero(Blob bytes)
{
    while (bytes.len > 0 && bytes.data[bytes.len - 1] == 0) {
        bytes.len--;
    }
    return bytes.len == 0;
}

bool label_log_read(Blob bytes, LabelTable *table, size_t *torn, GError **error)
{
    Blob rest = bytes;
    uint32_t kind = 0;
    Blob message;
    for (*torn = rest.len; take_record(&rest, &kind, &message); *torn = rest.len) {
        g_autoptr(GError) cause = NULL;
        bool is_good = kind < LABEL_CHANGE_KINDS
                           ? apply_message((LabelChangeKind)kind, message, table, &cause)
                           : fail(&cause, ERROR_INVALID, "there is no kind %u", kind);
        if (!is_good) {
            /* A crash can leave a file at its full length, with zeros for what was not written. */
            return (error_code(cause) != ERROR_LIMIT && is_all_zero(rest)) ||
                   fail(error, ERROR_CONFIG, "the record at byte %zu is damaged: %s",
                        bytes.len - *torn, cause->message);
        }
    }
    return true;
}

static bool take_header(Blob *rest, GError **error)
{
    char start[2 * sizeof SUPPLEMENT_HEADER] = "";
    if (rest->len > 0) {
        memcpy(start, rest->data, MIN(rest->len, sizeof start - 1));
    }
    if (g_str_has_prefix(start, SUPPLEMENT_HEADER)) {
        size_t length = strlen(SUPPLEMENT_HEADER);
        *rest = blob_of(rest->data + length, rest->len - length);
        return true;
    }
    const char *version =
        g_str_has_prefix(start, SUPPLEMENT_TITLE) ? start + strlen(SUPPLEMENT_TITLE) : "";
    int digits = (int)strspn(version, "0123456789");
    if (digits == 0 || version[digits] != '\n') {
        return fail(error, ERROR_CONFIG, "it is damaged: its first line gives no version");
    }
    return fail(error, ERROR_CONFIG,
                "it has version %.*s, and this Weft reads version " SUPPLEMENT_VERSION
                ": run a later Weft, or remove the file to keep one label of each node",
                digits, version);
}

bool label_supplement_read(Blob bytes, const LabelTable *plain, LabelTable *table, GError **error)
{
    Blob rest = bytes;
    if (!take_header(&rest, error)) {
        return false;
    }
    g_autoptr(LabelTable) whole = label_table_new();
    if (!take_message(LABELS_ADD, &rest, whole, error)) {
        return false;
    }
    g_autoptr(LabelTable) mirrored = label_table_copy(whole);
    if (!take_message(LABELS_ASSIGN, &rest, whole, error) ||
        !take_message(LABELS_ASSIGN, &rest, mirrored, error)) {
        return false;
    }
    g_autoptr(LabelTable) before = label_table_copy(table);
    label_tree_for_each (plain->assignments, entry) {
        const Assignment *node = g_tree_node_key(entry);
        bool is_current = g_strv_equal((const char *const *)node->labels,
                                       label_table_find(mirrored, node->host, node->port));
        const char *const *labels =
            label_table_find(is_current ? whole : before, node->host, node->port);
        label_table_assign(table, node->host, node->port, labels, g_strv_length((char **)labels));
    }
    return true;
}

static void put_labels(GByteArray *out, const LabelTable *table)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__AddLabelsRequest *request = proto_new(arena, add_labels_request);
    label_tree_for_each (table->labels, entry) {
        const NodeLabel *label = g_tree_node_value(entry);
        proto_append(arena, request, labels, label_to_proto(arena, label->name, label->exclusive));
    }
    proto_put_delimited(out, request);
}

static size_t index_for_mirror(char **labels, const char *const *tags)
{
    size_t index = 0;
    while (labels[index] != NULL && g_strv_contains(tags, labels[index])) {
        index++;
    }
    return labels[index] != NULL ? index : 0;
}

/* With `tags`, only the label that the mirror gets. */
static void put_assignments(GByteArray *out, const LabelTable *table, const char *const *tags)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__RelabelRequest *request = proto_new(arena, relabel_request);
    label_tree_for_each (table->assignments, entry) {
        const Assignment *each = g_tree_node_key(entry);
        Pb__LabelledNode *node = proto_new(arena, labelled_node);
        node->node = node_id_to_proto(arena, each->host, each->port);
        node->labels = (const char **)each->labels;
        node->n_labels = g_strv_length(each->labels);
        if (tags != NULL && node->n_labels > 1) {
            node->labels += index_for_mirror(each->labels, tags);
            node->n_labels = 1;
        }
        proto_append(arena, request, nodes, node);
    }
    proto_put_delimited(out, request);
}

GByteArray *label_mirror_write(const LabelTable *table, const char *const *tags)
{
    GByteArray *out = g_byte_array_new();
    put_labels(out, table);
    put_assignments(out, table, tags);
    return out;
}

GByteArray *label_supplement_write(const LabelTable *table, const char *const *tags)
{
    GByteArray *out = g_byte_array_new();
    g_byte_array_append(out, (const guint8 *)SUPPLEMENT_HEADER, strlen(SUPPLEMENT_HEADER));
    put_labels(out, table);
    put_assignments(out, table, NULL);
    put_assignments(out, table, tags);
    return out;
}

GByteArray *label_record_write(const LabelChange *change)
{
    GByteArray *out = g_byte_array_new();
    uint32_t kind = GUINT32_TO_BE((uint32_t)change->kind);
    g_byte_array_append(out, (const guint8 *)&kind, sizeof kind);
    proto_put_delimited(out, change->message);
    return out;
}
