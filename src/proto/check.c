#include "proto/check.h"

#include "proto/wire.h"

#include <inttypes.h>
#include <string.h>

/*
 * Each level of the walk puts its field's name in front of an error, so messages here start with
 * ": " or with ".field", and come out as "AllocateRequest.asks.count: has the wrong type".
 */

static bool check_message(const ProtobufCMessageDescriptor *type, Blob message, int depth,
                          GError **error);

static ProtobufCWireType wire_type_of(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    case PROTOBUF_C_TYPE_FLOAT:
    case PROTOBUF_C_TYPE_FIXED32:
    case PROTOBUF_C_TYPE_SFIXED32:
        return PROTOBUF_C_WIRE_TYPE_32BIT;
    case PROTOBUF_C_TYPE_DOUBLE:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_SFIXED64:
        return PROTOBUF_C_WIRE_TYPE_64BIT;
    default:
        return PROTOBUF_C_WIRE_TYPE_VARINT;
    }
}

/* A NUL that one container printed must not make every heartbeat of its node fail. */
static bool quotes_programs(const ProtobufCFieldDescriptor *field)
{
    static const char *const NAMES[] = {"diagnostics", "health_report", "message",
                                        "report",      "trace",         NULL};
    return g_strv_contains(NAMES, field->name);
}

static bool check_value(const ProtobufCFieldDescriptor *field, const WireField *wire, int depth,
                        GError **error)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        return check_message(field->descriptor, wire->bytes, depth + 1, error);
    }
    if (field->type == PROTOBUF_C_TYPE_ENUM &&
        protobuf_c_enum_descriptor_get_value(field->descriptor, (int32_t)wire->value) == NULL) {
        return fail(error, ERROR_INVALID, ": has the unknown value %" PRId32, (int32_t)wire->value);
    }
    if (field->type == PROTOBUF_C_TYPE_STRING && wire->bytes.len > 0 &&
        memchr(wire->bytes.data, '\0', wire->bytes.len) != NULL && !quotes_programs(field)) {
        return fail(error, ERROR_INVALID, ": holds a NUL character");
    }
    return true;
}

/* Repeated numbers may come as one run of values. */
static bool check_packed(const ProtobufCFieldDescriptor *field, Blob run, GError **error)
{
    for (WireReader in = wire_reader(run); wire_has_more(&in);) {
        WireField item = wire_read_field(&in, wire_type_of(field->type));
        if (in.is_broken) {
            return fail(error, ERROR_INVALID, ": is cut short");
        }
        if (!check_value(field, &item, 0, error)) {
            return false;
        }
    }
    return true;
}

static bool check_field(const ProtobufCFieldDescriptor *field, const WireField *wire,
                        bool seen_before, int depth, GError **error)
{
    bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
    if (seen_before && !repeated && field->type == PROTOBUF_C_TYPE_MESSAGE) {
        /* No encoder writes this, and protobuf-c would merge the parts in quadratic time. */
        return fail(error, ERROR_INVALID, ": is given twice");
    }
    if (wire->type == wire_type_of(field->type)) {
        return check_value(field, wire, depth, error);
    }
    if (repeated && wire->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        return check_packed(field, wire->bytes, error);
    }
    return fail(error, ERROR_INVALID, ": has the wrong type");
}

static bool check_required(const ProtobufCMessageDescriptor *type, uint64_t seen, GError **error)
{
    for (unsigned i = 0; i < type->n_fields; i++) {
        if (type->fields[i].label == PROTOBUF_C_LABEL_REQUIRED && (seen >> i & 1) == 0) {
            return fail(error, ERROR_INVALID, ".%s: is missing", type->fields[i].name);
        }
    }
    return true;
}

static bool check_message(const ProtobufCMessageDescriptor *type, Blob message, int depth,
                          GError **error)
{
    uint64_t seen = 0; /* a bit for each of type->fields */
    g_assert(type->n_fields <= 64);
    if (depth > PROTO_MAX_DEPTH) {
        return fail(error, ERROR_LIMIT, ": is nested more than %d deep", PROTO_MAX_DEPTH);
    }
    for (WireReader in = wire_reader(message); wire_has_more(&in);) {
        uint64_t key = wire_read_varint(&in);
        if (!wire_is_key(key)) {
            return fail(error, ERROR_INVALID, ": holds bytes that are no field");
        }
        WireField wire = wire_read_field(&in, key);
        if (in.is_broken) {
            return fail(error, ERROR_INVALID, ": field %u is cut short or malformed", wire.number);
        }
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(type, wire.number);
        if (field == NULL) {
            continue; /* protobuf-c does not look inside it either */
        }
        uint64_t bit = UINT64_C(1) << (field - type->fields);
        if (!check_field(field, &wire, (seen & bit) != 0, depth, error)) {
            g_prefix_error(error, ".%s", field->name);
            return false;
        }
        seen |= bit;
    }
    return check_required(type, seen, error);
}

bool proto_check(const ProtobufCMessageDescriptor *type, Blob bytes, GError **error)
{
    if (!check_message(type, bytes, 1, error)) {
        g_prefix_error(error, "%s", type->short_name);
        return false;
    }
    return true;
}
