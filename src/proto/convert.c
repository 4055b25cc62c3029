#include "proto/convert.h"

#include "proto/build.h"

Pb__AppId *app_id_to_proto(Arena *arena, AppId id)
{
    Pb__AppId *message = proto_new(arena, app_id);
    proto_set(message, number, id.number);
    proto_set(message, cluster_time, id.cluster_time);
    return message;
}

Pb__AttemptId *attempt_id_to_proto(Arena *arena, AttemptId id)
{
    Pb__AttemptId *message = proto_new(arena, attempt_id);
    message->app = app_id_to_proto(arena, id.app);
    proto_set(message, number, id.number);
    return message;
}

Pb__ContainerId *container_id_to_proto(Arena *arena, ContainerId id)
{
    Pb__ContainerId *message = proto_new(arena, container_id);
    message->attempt = attempt_id_to_proto(arena, id.attempt);
    proto_set(message, number, id.number);
    return message;
}

bool app_id_from_proto(const Pb__AppId *message, AppId *id, GError **error)
{
    if (message == NULL) {
        return fail(error, ERROR_INVALID, "the application id is missing");
    }
    if (message->cluster_time < 0 || message->number < 0) {
        return fail(error, ERROR_INVALID, "the application id is negative");
    }
    *id = (AppId){.cluster_time = message->cluster_time, .number = message->number};
    return true;
}

bool attempt_id_from_proto(const Pb__AttemptId *message, AttemptId *id, GError **error)
{
    if (message == NULL) {
        return fail(error, ERROR_INVALID, "the attempt id is missing");
    }
    if (message->number < 0) {
        return fail(error, ERROR_INVALID, "the attempt id is negative");
    }
    id->number = message->number;
    return app_id_from_proto(message->app, &id->app, error);
}

bool container_id_from_proto(const Pb__ContainerId *message, ContainerId *id, GError **error)
{
    if (message == NULL) {
        return fail(error, ERROR_INVALID, "the container id is missing");
    }
    if (message->number < 0) {
        return fail(error, ERROR_INVALID, "the container id is negative");
    }
    id->number = message->number;
    return attempt_id_from_proto(message->attempt, &id->attempt, error);
}

Pb__NodeId *node_id_to_proto(Arena *arena, const char *host, int port)
{
    Pb__NodeId *message = proto_new(arena, node_id);
    message->host = host;
    proto_set(message, port, port);
    return message;
}

Pb__Priority *priority_to_proto(Arena *arena, int32_t priority)
{
    Pb__Priority *message = proto_new(arena, priority);
    proto_set(message, value, priority);
    return message;
}

int32_t priority_from_proto(const Pb__Priority *message)
{
    return message != NULL ? message->value : 0;
}

static Pb__Resource__Amount *amount_to_proto(Arena *arena, const ResourceType *type, int64_t value)
{
    Pb__Resource__Amount *amount = proto_new_as(arena, &pb__resource__amount__descriptor);
    amount->name = type->name;
    amount->unit = type->unit;
    proto_set(amount, value, value);
    return amount;
}

Pb__Resource *resource_to_proto(Arena *arena, const ResourceTypes *types, const Resource *resource)
{
    Pb__Resource *message = proto_new(arena, resource);
    proto_set(message, memory_mb, resource->amount[RESOURCE_MEMORY]);
    proto_set(message, vcores,
              (int32_t)CLAMP(resource->amount[RESOURCE_VCORES], INT32_MIN, INT32_MAX));
    for (int type = RESOURCE_FIRST_CUSTOM; type < types->count; type++) {
        if (resource->amount[type] != 0) {
            proto_append(arena, message, amounts,
                         amount_to_proto(arena, &types->type[type], resource->amount[type]));
        }
    }
    return message;
}

bool resource_from_proto(const ResourceTypes *types, const Pb__Resource *message,
                         Resource *resource, GError **error)
{
    if (message == NULL) {
        return fail(error, ERROR_INVALID, "the resource is missing");
    }
    *resource = resource_of(message->memory_mb, message->vcores);
    for (size_t i = 0; i < message->n_amounts; i++) {
        const Pb__Resource__Amount *amount = message->amounts[i];
        int type = resource_types_find(types, amount->name);
        if (type < RESOURCE_FIRST_CUSTOM) {
            continue; /* Hadoop too reads memory and vcores only from their own fields */
        }
        const char *unit = types->type[type].unit;
        if (!resource_convert(amount->value, amount->unit != NULL ? amount->unit : unit, unit,
                              &resource->amount[type], error)) {
            g_prefix_error(error, "%s: ", amount->name);
            return false;
        }
    }
    return resource_check_range(types, resource, error);
}

Pb__ResourceType *resource_type_to_proto(Arena *arena, const ResourceType *type)
{
    Pb__ResourceType *message = proto_new(arena, resource_type);
    message->name = type->name;
    message->unit = type->unit;
    proto_set(message, kind, PB__RESOURCE_KIND__RESOURCE_COUNTABLE);
    return message;
}

Pb__TextEntry *text_entry_to_proto(Arena *arena, const char *key, const char *value)
{
    Pb__TextEntry *entry = proto_new(arena, text_entry);
    entry->key = key;
    entry->value = value;
    return entry;
}

Pb__Label *label_to_proto(Arena *arena, const char *name, bool exclusive)
{
    Pb__Label *message = proto_new(arena, label);
    message->name = name;
    proto_set(message, exclusive, exclusive);
    return message;
}
