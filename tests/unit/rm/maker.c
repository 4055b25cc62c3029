#include "maker.h"

#include "proto/launch.pb-c.h"

#include <math.h>
#include <string.h>

static int64_t make_number(Maker *maker)
{
    static const int64_t NUMBERS[] = {0,  0,    1,         1,         1,         2,        3,
                                      -1, 1024, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    return one_of(maker, NUMBERS);
}

static Blob make_bytes(Maker *maker, const ProtobufCFieldDescriptor *field)
{
    if (strcmp(field->name, "spec") != 0) {
        return blob_of("", 0);
    }
    return proto_encode(maker->arena, make_message(maker, &pb__app_spec__descriptor));
}

/* Writes one value of the field's type at `place`, and returns its size. */
static size_t make_value(Maker *maker, const ProtobufCFieldDescriptor *field, void *place)
{
    static const char *const TEXTS[] = {"",     "*",  "*",         "default",       "default",
                                        "root", "%s", "127.0.0.1", "/default-rack", "memory-mb"};
    static const float REALS[] = {0, 0.5F, -1, INFINITY, NAN};
    const ProtobufCEnumDescriptor *choices = field->descriptor;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)place = make_message(maker, field->descriptor);
        return sizeof(void *);
    case PROTOBUF_C_TYPE_STRING:
        *(const char **)place = one_of(maker, TEXTS);
        return sizeof(char *);
    case PROTOBUF_C_TYPE_BYTES:
        *(Blob *)place = make_bytes(maker, field);
        return sizeof(Blob);
    case PROTOBUF_C_TYPE_ENUM:
        *(int *)place = choices->values[g_rand_int(maker->random) % choices->n_values].value;
        return sizeof(int);
    case PROTOBUF_C_TYPE_FLOAT:
        *(float *)place = one_of(maker, REALS);
        return sizeof(float);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        *(int64_t *)place = make_number(maker);
        return sizeof(int64_t);
    default:
        *(int32_t *)place = (int32_t)make_number(maker);
        return sizeof(int32_t);
    }
}

void fill_field(Maker *maker, const ProtobufCFieldDescriptor *field, void *into)
{
    char *message = into;
    void *quantifier = message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t count = g_rand_int(maker->random) % 2 * (1 + g_rand_int(maker->random) % 2);
        char *next = arena_calloc(maker->arena, count, sizeof(Blob));
        *(void **)(message + field->offset) = next;
        *(size_t *)quantifier = count;
        for (size_t i = 0; i < count; i++) {
            next += make_value(maker, field, next);
        }
    } else if (field->label == PROTOBUF_C_LABEL_REQUIRED || g_rand_int(maker->random) % 4 != 0) {
        make_value(maker, field, message + field->offset);
        if (field->quantifier_offset != 0) {
            *(protobuf_c_boolean *)quantifier = true;
        }
    }
}

/* Ids name what exists, and sizes are often good, or few calls would get past their first check. */
void *make_message(Maker *maker, const ProtobufCMessageDescriptor *type)
{
    Arena *arena = maker->arena;
    AppId app = {maker->cluster_time, g_rand_int_range(maker->random, 1, 6)};
    if (type == &pb__node_id__descriptor) {
        return node_id_to_proto(arena, "127.0.0.1", maker->node_port);
    }
    if (type == &pb__app_id__descriptor) {
        return app_id_to_proto(arena, app);
    }
    if (type == &pb__container_id__descriptor && g_rand_boolean(maker->random)) {
        return container_id_to_proto(arena, (ContainerId){{app, 1}, make_number(maker)});
    }
    if (type == &pb__resource__descriptor && g_rand_int(maker->random) % 4 != 0) {
        Resource size = resource_of(1024, 1);
        return resource_to_proto(arena, maker->types, &size);
    }
    void *message = proto_new_as(arena, type);
    for (unsigned i = 0; i < type->n_fields; i++) {
        fill_field(maker, &type->fields[i], message);
    }
    return message;
}
