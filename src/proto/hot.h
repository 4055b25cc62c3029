/*
 * Hand-written codecs for the records that travel once or more for every container. Through
 * generated structs they took a quarter of a busy ResourceManager's time.
 *
 * A writer adds the record as field `number`, in the very bytes that generated code would write.
 * tests/fuzz/fuzz_hot.c holds all of them to that code.
 */
#pragma once

#include "core/ids.h"
#include "core/resource_types.h"
#include "proto/tokens.pb-c.h"
#include "proto/tracker.pb-c.h"
#include "proto/wire.h"

void hot_put_container_id(Wire *wire, unsigned number, const ContainerId *id);
void hot_put_resource(Wire *wire, unsigned number, const ResourceTypes *types,
                      const Resource *resource);
void hot_put_priority(Wire *wire, unsigned number, int32_t priority);

/* What a master is told of a new container: a Container. */
typedef struct {
    const ContainerId *id;
    const char *host;
    int port;
    const char *http_address;
    const Resource *resource;
    int32_t priority;
    const Pb__Token *token;
    int64_t request_id;
} HotGrant;

void hot_put_grant(Wire *wire, unsigned number, const ResourceTypes *types, const HotGrant *grant);

/* A ContainerStatus that says COMPLETE. */
void hot_put_completion(Wire *wire, unsigned number, const ContainerId *id, int32_t exit_status,
                        const char *diagnostics);

/* What a ResourceManager needs of a ContainerStatus. */
typedef struct {
    ContainerId id;
    bool ended;
    int32_t exit_status;
    Blob diagnostics; /* within the message */
} HotStatus;

/* Fails as proto_decode() does, but does not look at the fields that it has no use for. */
bool hot_read_status(Blob message, HotStatus *status, GError **error);

/* As proto_decode(), but the containers of its status are not copied: they lie in `message`. */
Pb__HeartbeatRequest *hot_decode_heartbeat(Arena *arena, Blob message, GError **error);
