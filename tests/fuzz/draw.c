#include "draw.h"

#include "proto/tracker.pb-c.h"

#include <math.h>
#include <string.h>

enum {
    MAX_DEPTH = 8,
    RARELY = 16,
};

size_t draw_below(Draw *draw, size_t count)
{
    if (draw->input.len == 0) {
        return 0;
    }
    draw->input.len--;
    return *draw->input.data++ % count;
}

static bool is_rare(Draw *draw)
{
    return draw_below(draw, RARELY) == RARELY - 1;
}

int64_t draw_number(Draw *draw)
{
    static const int64_t NUMBERS[] = {0,    1,    2,    3,         -1,        -2,        100,
                                      1024, 2048, 8192, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    if (!is_rare(draw)) {
        return draw_one_of(draw, NUMBERS);
    }
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof bits; i++) {
        bits = bits << 8 | draw_below(draw, 256);
    }
    return (int64_t)bits;
}

Blob draw_bytes(Draw *draw)
{
    size_t size = draw_below(draw, 256);
    size = MIN(size, draw->input.len);
    Blob bytes = blob_copy(draw->arena, blob_of(draw->input.data, size));
    draw->input.data += size;
    draw->input.len -= size;
    return bytes;
}

static const char *draw_text(Draw *draw)
{
    static const char *const TEXTS[] = {"",     "*",         "default",       "root",     "alice",
                                        "gpu",  "127.0.0.1", "/default-rack", "vcores",   "%s%n",
                                        "file", "/absent",   "root.default",  "memory-mb"};
    if (!is_rare(draw)) {
        return draw_one_of(draw, TEXTS);
    }
    Blob bytes = draw_bytes(draw);
    return bytes.len > 0 ? arena_strndup(draw->arena, (const char *)bytes.data, bytes.len) : "";
}

ContainerId draw_container(Draw *draw)
{
    ContainerId id = {.attempt.app.cluster_time = draw->cluster_time};
    id.attempt.app.number = 1 + (int)draw_below(draw, 4);
    id.attempt.number = is_rare(draw) ? 2 : 1;
    id.number = 1 + (int64_t)draw_below(draw, 6);
    return id;
}

/* Some fields of bytes hold messages. */
static Blob draw_field_of_bytes(Draw *draw, const char *name)
{
    if (is_rare(draw)) {
        return draw_bytes(draw);
    }
    if (strcmp(name, "spec") == 0) {
        return proto_encode(draw->arena, draw_message(draw, &pb__app_spec__descriptor));
    }
    if (strcmp(name, "containers") == 0) {
        return proto_encode(draw->arena, draw_message(draw, &pb__container_status__descriptor));
    }
    return blob_of("", 0);
}

/* Writes one value of the field's type at `place`, and returns its size. */
static size_t draw_value(Draw *draw, const ProtobufCFieldDescriptor *field, void *place)
{
    static const float REALS[] = {0, 0.5F, -1, 1e30F, INFINITY, NAN};
    const ProtobufCEnumDescriptor *choices = field->descriptor;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)place = draw_message(draw, field->descriptor);
        return sizeof(void *);
    case PROTOBUF_C_TYPE_STRING:
        *(const char **)place = draw_text(draw);
        return sizeof(char *);
    case PROTOBUF_C_TYPE_BYTES:
        *(Blob *)place = draw_field_of_bytes(draw, field->name);
        return sizeof(Blob);
    case PROTOBUF_C_TYPE_ENUM:
        *(int *)place = is_rare(draw) ? (int)draw_number(draw)
                                      : choices->values[draw_below(draw, choices->n_values)].value;
        return sizeof(int);
    case PROTOBUF_C_TYPE_FLOAT:
        *(float *)place = draw_one_of(draw, REALS);
        return sizeof(float);
    case PROTOBUF_C_TYPE_DOUBLE:
        *(double *)place = draw_one_of(draw, REALS);
        return sizeof(double);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_SFIXED64:
        *(int64_t *)place = draw_number(draw);
        return sizeof(int64_t);
    default:
        *(int32_t *)place = (int32_t)draw_number(draw);
        return sizeof(int32_t);
    }
}

static void draw_field(Draw *draw, const ProtobufCFieldDescriptor *field, char *message)
{
    void *quantifier = message + field->quantifier_offset;
    bool may_grow = draw->depth < MAX_DEPTH;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t count = may_grow ? draw_below(draw, 3) : 0;
        char *next = arena_calloc(draw->arena, count, sizeof(Blob));
        *(void **)(message + field->offset) = next;
        *(size_t *)quantifier = count;
        for (size_t i = 0; i < count; i++) {
            next += draw_value(draw, field, next);
        }
    } else if (field->label == PROTOBUF_C_LABEL_REQUIRED || (may_grow && draw_below(draw, 4) < 3)) {
        draw_value(draw, field, message + field->offset);
        if (field->quantifier_offset != 0) {
            *(protobuf_c_boolean *)quantifier = true;
        }
    }
}

static void *draw_likely(Draw *draw, const ProtobufCMessageDescriptor *type)
{
    if (type == &pb__node_id__descriptor) {
        return node_id_to_proto(draw->arena, "127.0.0.1",
                                draw->node_port + (int)draw_below(draw, 2));
    }
    if (type == &pb__app_id__descriptor) {
        return app_id_to_proto(draw->arena, draw_container(draw).attempt.app);
    }
    if (type == &pb__attempt_id__descriptor) {
        return attempt_id_to_proto(draw->arena, draw_container(draw).attempt);
    }
    if (type == &pb__container_id__descriptor) {
        return container_id_to_proto(draw->arena, draw_container(draw));
    }
    if (type == &pb__resource__descriptor) {
        Resource size = resource_of(1024 * (1 + (int64_t)draw_below(draw, 8)), 1);
        return resource_to_proto(draw->arena, draw->types, &size);
    }
    return draw->special != NULL ? draw->special(draw, type) : NULL;
}

void *draw_message(Draw *draw, const ProtobufCMessageDescriptor *type)
{
    void *message = is_rare(draw) ? NULL : draw_likely(draw, type);
    if (message == NULL) {
        message = proto_new_as(draw->arena, type);
        draw->depth++;
        for (unsigned i = 0; i < type->n_fields; i++) {
            draw_field(draw, &type->fields[i], message);
        }
        draw->depth--;
    }
    return message;
}

Blob draw_record(Draw *draw, void *message)
{
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)message)->descriptor;
    while (draw_below(draw, 2) == 1) {
        draw_field(draw, &type->fields[draw_below(draw, type->n_fields)], message);
    }
    Blob bytes = proto_encode(draw->arena, message);
    if (bytes.len > 0 && is_rare(draw)) {
        size_t place = draw_below(draw, MIN(bytes.len, 256));
        bytes.data[place] = (uint8_t)draw_below(draw, 256);
    }
    return bytes;
}
