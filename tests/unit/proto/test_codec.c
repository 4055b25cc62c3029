/* Decoding what peers send, good and bad, and building what is sent to them. */
#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "proto/master.pb-c.h"
#include "test.h"

#define BYTES(literal) blob_of((literal), sizeof(literal) - 1)

static void assert_refused(const ProtobufCMessageDescriptor *type, Blob bytes, ErrorCode code,
                           const char *reason)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    g_assert_null(proto_decode_as(arena, type, bytes, &error));
    g_assert_error(error, WEFT_ERROR, (int)code);
    assert_contains(error->message, reason);
}

static Blob queues_nested(Arena *arena, int depth)
{
    Pb__QueueReport *queue = proto_new(arena, queue_report);
    for (int level = 1; level < depth; level++) {
        Pb__QueueReport *parent = proto_new(arena, queue_report);
        proto_append(arena, parent, children, queue);
        queue = parent;
    }
    return proto_encode(arena, queue);
}

TEST(codec, what_is_built_comes_back)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__AllocateRequest *request = proto_new(arena, allocate_request);
    proto_set(request, response_id, 0);
    for (int i = 0; i < 100; i++) {
        Pb__Ask *ask = proto_new(arena, ask);
        proto_set(ask, count, -i);
        proto_append(arena, request, asks, ask);
    }
    g_autoptr(GBytes) bytes = proto_encode_bytes(request);

    const Pb__AllocateRequest *copy =
        proto_decode(arena, allocate_request, blob_of_bytes(bytes), NULL);
    g_assert_true(copy->has_response_id);
    g_assert_false(copy->has_progress);
    g_assert_cmpuint(copy->n_asks, ==, 100);
    for (int i = 0; i < 100; i++) {
        g_assert_cmpint(copy->asks[i]->count, ==, -i);
        g_assert_cmpint(copy->asks[i]->request_id, ==, -1);
    }
}

TEST(codec, unknown_fields_and_packed_enums_are_accepted)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__NodesRequest *request =
        proto_decode(arena, nodes_request, BYTES("\x7a\x02\xff\xff\x0a\x02\x02\x05"), NULL);
    g_assert_cmpuint(request->n_states, ==, 2);
    g_assert_cmpint(request->states[1], ==, PB__NODE_STATE__NODE_LOST);
    g_assert_nonnull(proto_decode(arena, empty, blob_of(NULL, 0), NULL));
}

TEST(codec, a_refusal_names_the_field)
{
    const ProtobufCMessageDescriptor *type = &pb__allocate_request__descriptor;
    assert_refused(type, BYTES("\x0a\x04\x1a\x02\x1a\x00"), ERROR_INVALID,
                   "AllocateRequest.asks.resource.amounts.name: is missing");
    assert_refused(type, BYTES("\x0a\x04\x3a\x02\x08\x09"), ERROR_INVALID,
                   "asks.execution.execution: has the unknown value 9");
    assert_refused(type, BYTES("\x5a\x03x\0y"), ERROR_INVALID, "tracking_url: holds a NUL");
    assert_refused(type, BYTES("\x08\x01"), ERROR_INVALID, "asks: has the wrong type");
    assert_refused(type, BYTES("\x1a\x00\x1a\x00"), ERROR_INVALID, "blacklist: is given twice");
    assert_refused(type, BYTES("\x0a\x7f"), ERROR_INVALID, "field 1 is cut short");
    assert_refused(type, BYTES("\x0b"), ERROR_INVALID, "field 1 is cut short or malformed");
    assert_refused(type, BYTES("\x00\x00"), ERROR_INVALID, "bytes that are no field");
    assert_refused(&pb__nodes_request__descriptor, BYTES("\x0a\x02\x02\x63"), ERROR_INVALID,
                   "states: has the unknown value 99");
}

TEST(codec, diagnostics_end_at_a_nul)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__ContainerStatus *status =
        proto_decode(arena, container_status, BYTES("\x1a\x03x\0y"), NULL);
    g_assert_cmpstr(status->diagnostics, ==, "x");
}

TEST(codec, depth_is_limited)
{
    g_autoptr(Arena) arena = arena_new();
    g_assert_nonnull(
        proto_decode(arena, queue_report, queues_nested(arena, PROTO_MAX_DEPTH), NULL));
    assert_refused(&pb__queue_report__descriptor, queues_nested(arena, PROTO_MAX_DEPTH + 1),
                   ERROR_LIMIT, "nested more than 100 deep");
}

TEST(codec, memory_is_limited)
{
    /* Two bytes on the wire, and hundreds in memory. */
    size_t count = PROTO_MAX_MEMORY / sizeof(Pb__AppReport) + 1;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (size_t i = 0; i < count; i++) {
        g_byte_array_append(bytes, (const uint8_t *)"\x0a\x00", 2);
    }
    assert_refused(&pb__apps_reply__descriptor, blob_of(bytes->data, bytes->len), ERROR_LIMIT,
                   "more than 256 MiB");
}

TEST(codec, delimited_messages_follow_each_other)
{
    static const char LONG[300] = "long";
    Pb__Empty empty = PB__EMPTY__INIT;
    g_autoptr(GByteArray) out = g_byte_array_new();
    proto_put_delimited(out, &empty);
    proto_put_delimited_bytes(out, blob_of(LONG, sizeof LONG));
    g_assert_cmpmem(out->data, 3, "\x00\xac\x02", 3);

    Blob rest = blob_of(out->data, out->len);
    Blob message;
    g_assert_true(proto_take_delimited(&rest, &message, NULL));
    g_assert_cmpuint(message.len, ==, 0);
    Blob cut = blob_of(rest.data, rest.len - 1);
    g_assert_false(proto_take_delimited(&cut, &message, NULL));
    g_assert_true(proto_take_delimited(&rest, &message, NULL));
    g_assert_cmpmem(message.data, message.len, LONG, sizeof LONG);
    g_assert_false(proto_take_delimited(&rest, &message, NULL));
}
