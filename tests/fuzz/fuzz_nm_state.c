/* Whatever records its last run left, a NodeManager starts, registers and stops. */
#include "fuzz.h"
#include "nm/aggregation/app_logs.h"
#include "nm/cache/cache.h"
#include "nm/database.h"
#include "nm/keep.h"
#include "nm/services/services.h"
#include "nm/state.h"
#include "node.h"
#include "port.h"

enum {
    MAX_ROWS = 16
};

static const struct {
    const char *kind;
    const ProtobufCMessageDescriptor *type;
    const char *name; /* "app" and "container" stand for an id */
} KINDS[] = {
    {KEPT_APP, &pb__kept_app__descriptor, "app"},
    {KEPT_CONTAINER, &pb__kept_container__descriptor, "container"},
    {KEPT_COPY, &pb__kept_copy__descriptor, "10"},
    {KEPT_ENDED, &pb__kept_memory__descriptor, "app"},
    {KEPT_KEYS, &pb__kept_keys__descriptor, "node"},
    {KEPT_LOGS, &pb__kept_logs__descriptor, "app"},
    {KEPT_RUN, &pb__kept_run__descriptor, "last"},
    {KEPT_SERVICES, &pb__kept_services__descriptor, "app"},
    {KEPT_STARTED, &pb__kept_memory__descriptor, "container"},
    {KEPT_UNWANTED_LOGS, &pb__kept_memory__descriptor, "container"},
};

/* The node removes files below the directories that its records name, so those are the rig's. */
static void confine(Rig *rig, ProtobufCMessage *message)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const char **text = G_STRUCT_MEMBER_P(message, field->offset);
        if (g_str_equal(field->name, "root")) {
            *text = scratch_path(rig->scratch, "local");
        } else if (g_str_equal(field->name, "directory")) {
            *text = "filecache/10";
        } else if (g_str_equal(field->name, "path")) {
            *text = scratch_path(rig->scratch, "local/filecache/10/copy");
        }
    }
}

static Row *draw_row(Rig *rig, Draw *draw)
{
    size_t kind = draw_below(draw, G_N_ELEMENTS(KINDS));
    ContainerId id = draw_container(draw);
    IdText text =
        g_str_equal(KINDS[kind].name, "app") ? app_id_text(id.attempt.app) : container_id_text(id);
    bool is_id = g_str_equal(KINDS[kind].name, "app") || g_str_equal(KINDS[kind].name, "container");
    void *message = draw_message(draw, KINDS[kind].type);
    confine(rig, message);
    Blob bytes = proto_encode(rig->arena, message);
    size_t lost = draw_below(draw, 16) == 15 ? draw_below(draw, 256) : 0;
    return row_new(KINDS[kind].kind, is_id ? text.text : KINDS[kind].name,
                   g_bytes_new(bytes.data, bytes.len - MIN(lost, bytes.len)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Rig) rig = rig_new();
    Draw draw = node_draw(rig, blob_of(data, size));
    g_autoptr(GHashTable) rows = g_hash_table_new_full(NULL, NULL, row_free, NULL);
    for (int i = 0; i < MAX_ROWS && draw.input.len > 0; i++) {
        g_hash_table_add(rows, draw_row(rig, &draw));
    }
    Database *database =
        database_open(scratch_path(rig->scratch, "state/weft-nm-state"), STATE_VERSION, NULL);
    g_assert_true(database != NULL && database_write(database, rows, NULL));
    database_close(database);

    rig_start(rig, SETTINGS("yarn.nodemanager.recovery.enabled", "true",
                            "yarn.nodemanager.recovery.dir", scratch_path(rig->scratch, "state"),
                            "yarn.nodemanager.address", host_port_text(held_address()).text));
    return 0;
}
