/* The numbers here are those of the fields in records.proto, tokens.proto and master.proto. */
#include "records.h"

#include "answer.h"
#include "proto/wire.h"

/* Sets `fields[n]` to field number n, for those that are present and below `count`. */
static inline void split(Blob message, WireField *fields, size_t count)
{
    for (WireReader in = wire_reader(message); wire_has_more(&in);) {
        uint64_t key = wire_read_varint(&in);
        WireField field = wire_read_field(&in, key);
        if (!wire_is_key(key) || in.is_broken) {
            give_up("the server sent a malformed record");
        }
        if (field.number < count) {
            fields[field.number] = field;
        }
    }
}

ContainerId read_container_id(Blob message)
{
    WireField container[4] = {0};
    WireField attempt[3] = {0};
    WireField app[3] = {0};
    split(message, container, G_N_ELEMENTS(container));
    split(container[2].bytes, attempt, G_N_ELEMENTS(attempt));
    split(attempt[1].bytes, app, G_N_ELEMENTS(app));
    return (ContainerId){
        .attempt.app = {.number = (int32_t)app[1].value, .cluster_time = (int64_t)app[2].value},
        .attempt.number = (int32_t)attempt[2].value,
        .number = (int64_t)container[3].value,
    };
}

static NodeName read_node_id(Blob message)
{
    WireField node[3] = {0};
    split(message, node, G_N_ELEMENTS(node));
    return (NodeName){node[1].bytes, (int64_t)node[2].value};
}

Grant read_grant(Blob message)
{
    WireField grant[9] = {[8].value = (uint64_t)-1};
    WireField resource[3] = {0};
    split(message, grant, G_N_ELEMENTS(grant));
    split(grant[4].bytes, resource, G_N_ELEMENTS(resource));
    return (Grant){
        .id = read_container_id(grant[1].bytes),
        .node = read_node_id(grant[2].bytes),
        .memory_mb = (int64_t)resource[1].value,
        .vcores = (int64_t)resource[2].value,
        .request_id = (int64_t)grant[8].value,
        .token = grant[6].bytes,
    };
}

NodeName read_node_login(Blob message)
{
    WireField login[2] = {0};
    split(message, login, G_N_ELEMENTS(login));
    return read_node_id(login[1].bytes);
}
