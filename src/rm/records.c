#include "rm/records.h"

#include "proto/codec.h"
#include "rm/journal/entry.h"
#include "rm/log_status.h"

Pb__AppSpec *app_record_spec(const AppRecord *record, Arena *arena)
{
    Pb__AppSpec *spec = proto_decode(arena, app_spec, blob_of_bytes(record->spec), NULL);
    g_assert(spec != NULL); /* it was decoded when it was submitted */
    return spec;
}

void app_record_free(AppRecord *record)
{
    if (record == NULL) {
        return;
    }
    g_free(record->name);
    g_free(record->type);
    g_strfreev(record->tags);
    g_free(record->label);
    g_free(record->master_label);
    g_free(record->view_acl);
    g_free(record->modify_acl);
    g_free(record->real_user);
    g_bytes_unref(record->log_context);
    g_bytes_unref(record->spec);
    log_tally_free(record->logs);
    kept_members_clear(&record->listed);
    app_entry_free(record->entry);
    g_free(record);
}

AttemptRecord *attempt_record(Attempt *attempt)
{
    if (attempt->edge == NULL) {
        AttemptRecord *record = g_new(AttemptRecord, 1);
        *record = (AttemptRecord){.node_logins = g_hash_table_new(NULL, NULL)};
        attempt->edge = record;
    }
    return attempt->edge;
}

void attempt_record_free(AttemptRecord *record)
{
    if (record != NULL) {
        exchange_reset(&record->exchange);
        g_hash_table_unref(record->node_logins);
        g_bytes_unref(record->client_key);
        g_free(record);
    }
}

NodeRecord *node_record_new(void)
{
    NodeRecord *record = g_new(NodeRecord, 1);
    *record = (NodeRecord){.signals = g_array_new(FALSE, FALSE, sizeof(PendingSignal))};
    return record;
}

void node_record_free(NodeRecord *record)
{
    if (record != NULL) {
        exchange_reset(&record->exchange);
        g_array_unref(record->signals);
        g_free(record->ip);
        g_free(record->http_address);
        g_free(record);
    }
}
