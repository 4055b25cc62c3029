/* The numbers here are those of the fields in records.proto, tokens.proto and master.proto. */
#include "proto/hot.h"

#include "core/exit_status.h"
#include "proto/build.h"
#include "proto/check.h"

enum {
    MAX_ID_SIZE = 64,
    REQUEST_STATUS = 1,    /* a field of a HeartbeatRequest */
    STATUS_CONTAINERS = 3, /* and one of a NodeStatus */
};

static inline uint8_t *store_int(uint8_t *next, unsigned number, int64_t value)
{
    *next = (uint8_t)(number << 3 | PROTOBUF_C_WIRE_TYPE_VARINT);
    return wire_store_varint(next + 1, (uint64_t)value);
}

/* Leaves one byte for the length, and returns where the message starts. */
static inline uint8_t *store_opening(uint8_t *next, unsigned number)
{
    return wire_store_varint(next, number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) + 1;
}

/* It is written four times in a container's life, so room is checked only once. */
void hot_put_container_id(Wire *wire, unsigned number, const ContainerId *id)
{
    uint8_t *container = store_opening(wire_reserve(wire, MAX_ID_SIZE), number);
    uint8_t *attempt = store_opening(container, 2);
    uint8_t *app = store_opening(attempt, 1);
    uint8_t *next = store_int(app, 1, id->attempt.app.number);
    next = store_int(next, 2, id->attempt.app.cluster_time);
    app[-1] = (uint8_t)(next - app);
    next = store_int(next, 2, id->attempt.number);
    attempt[-1] = (uint8_t)(next - attempt);
    next = store_int(next, 3, id->number);
    container[-1] = (uint8_t)(next - container);
    wire->size = (size_t)(next - wire->data);
}

void hot_put_resource(Wire *wire, unsigned number, const ResourceTypes *types,
                      const Resource *resource)
{
    size_t start = wire_begin(wire, number);
    wire_put_int(wire, 1, resource->amount[RESOURCE_MEMORY]);
    wire_put_int(wire, 2, CLAMP(resource->amount[RESOURCE_VCORES], INT32_MIN, INT32_MAX));
    for (int type = RESOURCE_FIRST_CUSTOM; type < types->count; type++) {
        if (resource->amount[type] != 0) {
            size_t amount = wire_begin(wire, 3);
            wire_put_text(wire, 1, types->type[type].name);
            wire_put_int(wire, 2, resource->amount[type]);
            wire_put_text(wire, 3, types->type[type].unit);
            wire_end(wire, amount);
        }
    }
    wire_end(wire, start);
}

void hot_put_priority(Wire *wire, unsigned number, int32_t priority)
{
    size_t start = wire_begin(wire, number);
    wire_put_int(wire, 1, priority);
    wire_end(wire, start);
}

static void put_node_id(Wire *wire, unsigned number, const char *host, int port)
{
    size_t start = wire_begin(wire, number);
    wire_put_text(wire, 1, host);
    wire_put_int(wire, 2, port);
    wire_end(wire, start);
}

static void put_token(Wire *wire, unsigned number, const Pb__Token *token)
{
    size_t start = wire_begin_long(wire, number);
    wire_put_bytes(wire, 1, token->identifier);
    wire_put_bytes(wire, 2, token->password);
    wire_put_text(wire, 3, token->kind);
    wire_put_text(wire, 4, token->service);
    wire_end_long(wire, start);
}

void hot_put_grant(Wire *wire, unsigned number, const ResourceTypes *types, const HotGrant *grant)
{
    size_t start = wire_begin_long(wire, number);
    hot_put_container_id(wire, 1, grant->id);
    put_node_id(wire, 2, grant->host, grant->port);
    wire_put_text(wire, 3, grant->http_address);
    hot_put_resource(wire, 4, types, grant->resource);
    hot_put_priority(wire, 5, grant->priority);
    put_token(wire, 6, grant->token);
    wire_put_int(wire, 8, grant->request_id);
    wire_end_long(wire, start);
}

void hot_put_completion(Wire *wire, unsigned number, const ContainerId *id, int32_t exit_status,
                        const char *diagnostics)
{
    size_t start = wire_begin(wire, number);
    hot_put_container_id(wire, 1, id);
    wire_put_int(wire, 2, PB__CONTAINER_STATE__CONTAINER_COMPLETE);
    wire_put_text(wire, 3, diagnostics);
    wire_put_int(wire, 4, exit_status);
    wire_end(wire, start);
}

#define VARINT(number) ((number) << 3 | PROTOBUF_C_WIRE_TYPE_VARINT)
#define BYTES(number) ((number) << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)

/* Passes over a field of no use. One with a number up to `last_known` has the wrong type. */
WIRE_INLINE void skip(WireReader *in, uint64_t key, unsigned last_known)
{
    wire_require(in, wire_is_key(key) && key >> 3 > last_known);
    wire_read_field(in, key);
}

static bool read_app_id(Blob message, AppId *id)
{
    WireReader in = wire_reader(message);
    while (wire_has_more(&in)) {
        uint64_t key = wire_read_varint(&in);
        if (key == VARINT(1)) {
            id->number = (int32_t)wire_read_varint(&in);
        } else if (key == VARINT(2)) {
            id->cluster_time = (int64_t)wire_read_varint(&in);
        } else {
            skip(&in, key, 2);
        }
    }
    return !in.is_broken && id->number >= 0 && id->cluster_time >= 0;
}

static bool read_attempt_id(Blob message, AttemptId *id)
{
    WireReader in = wire_reader(message);
    int apps = 0;
    while (wire_has_more(&in)) {
        uint64_t key = wire_read_varint(&in);
        if (key == BYTES(1)) {
            wire_require(&in, ++apps == 1 && read_app_id(wire_read_bytes(&in), &id->app));
        } else if (key == VARINT(2)) {
            id->number = (int32_t)wire_read_varint(&in);
        } else {
            skip(&in, key, 2);
        }
    }
    return !in.is_broken && apps == 1 && id->number >= 0;
}

static bool read_container_id(Blob message, ContainerId *id)
{
    WireReader in = wire_reader(message);
    int attempts = 0;
    while (wire_has_more(&in)) {
        uint64_t key = wire_read_varint(&in);
        if (key == BYTES(2)) {
            wire_require(&in,
                         ++attempts == 1 && read_attempt_id(wire_read_bytes(&in), &id->attempt));
        } else if (key == VARINT(3)) {
            id->number = (int64_t)wire_read_varint(&in);
        } else {
            skip(&in, key, key >> 3 == 1 ? 0 : 3); /* the first repeats the application's id */
        }
    }
    return !in.is_broken && attempts == 1 && id->number >= 0;
}

static bool read_state(int32_t state, bool *ended)
{
    *ended = state == PB__CONTAINER_STATE__CONTAINER_COMPLETE;
    return *ended || state == PB__CONTAINER_STATE__CONTAINER_RUNNING ||
           state == PB__CONTAINER_STATE__CONTAINER_NEW;
}

static bool read_status(Blob message, HotStatus *status)
{
    WireReader in = wire_reader(message);
    int ids = 0;
    while (wire_has_more(&in)) {
        uint64_t key = wire_read_varint(&in);
        if (key == BYTES(1)) {
            wire_require(&in, ++ids == 1 && read_container_id(wire_read_bytes(&in), &status->id));
        } else if (key == VARINT(2)) {
            wire_require(&in, read_state((int32_t)wire_read_varint(&in), &status->ended));
        } else if (key == BYTES(3)) {
            status->diagnostics = wire_read_bytes(&in);
        } else if (key == VARINT(4)) {
            status->exit_status = (int32_t)wire_read_varint(&in);
        } else {
            skip(&in, key, 4);
        }
    }
    return !in.is_broken && ids == 1;
}

bool hot_read_status(Blob message, HotStatus *status, GError **error)
{
    *status = (HotStatus){.exit_status = EXIT_STATUS_UNKNOWN, .diagnostics = blob_of("N/A", 3)};
    if (read_status(message, status)) {
        return true;
    }
    /* The slow walk names the field at fault. */
    return proto_check(&pb__container_status__descriptor, message, error) &&
           fail(error, ERROR_INVALID, "ContainerStatus.id: is missing, incomplete or negative");
}

/* Counts the containers of a NodeStatus, or with `containers` also lists them and copies its other
 * fields. 0 if it is malformed. */
WIRE_INLINE size_t part_status(Blob status, Blob *containers, Wire *others)
{
    WireReader in = wire_reader(status);
    size_t count = 0;
    while (wire_has_more(&in)) {
        const uint8_t *start = in.next;
        uint64_t key = wire_read_varint(&in);
        if (key == BYTES(STATUS_CONTAINERS)) {
            Blob container = wire_read_bytes(&in);
            if (containers != NULL) {
                containers[count] = container;
            }
            count++;
        } else {
            skip(&in, key, 0);
            if (containers != NULL) {
                wire_put_raw(others, blob_of(start, (size_t)(in.next - start)));
            }
        }
    }
    return in.is_broken ? 0 : count;
}

Pb__HeartbeatRequest *hot_decode_heartbeat(Arena *arena, Blob message, GError **error)
{
    /* Every encoder writes the status first. Anything else is left to the generated code. */
    WireReader in = wire_reader(message);
    Blob status =
        wire_read_varint(&in) == BYTES(REQUEST_STATUS) ? wire_read_bytes(&in) : blob_of(NULL, 0);
    size_t count = part_status(status, NULL, NULL);
    if (count == 0 || count > PROTO_MAX_MEMORY / sizeof(Blob)) {
        return proto_decode(arena, heartbeat_request, message, error);
    }
    Blob *containers = arena_alloc(arena, count * sizeof *containers);
    Wire others = {.arena = arena};
    size_t start = wire_begin(&others, REQUEST_STATUS);
    part_status(status, containers, &others);
    wire_end(&others, start);
    wire_put_raw(&others, wire_rest(&in));
    Pb__HeartbeatRequest *request =
        proto_decode(arena, heartbeat_request, wire_bytes(&others), error);
    if (request != NULL) {
        request->status->containers = containers;
        request->status->n_containers = count;
    }
    return request;
}
