/* The hand-written codecs, beside the generated ones. */
#include "proto/build.h"
#include "proto/convert.h"
#include "proto/hot.h"
#include "test.h"

static const ContainerId ID = {{{1700000000000, 7}, 2}, (INT64_C(3) << CONTAINER_EPOCH_SHIFT) + 5};

/* What hot_put_completion() writes, without its key and length. */
static Blob completion(Arena *arena, const char *diagnostics)
{
    Wire wire = {.arena = arena};
    hot_put_completion(&wire, 1, &ID, -104, diagnostics);
    WireReader in = wire_reader(wire_bytes(&wire));
    WireField field = wire_read_field(&in, wire_read_varint(&in));
    g_assert_false(in.is_broken || wire_has_more(&in));
    return field.bytes;
}

TEST(hot, a_nested_message_of_any_length_is_written_as_generated_code_would)
{
    static const size_t AROUND[] = {0, 1 << 7, 1 << 14, 1 << 21};
    for (size_t i = 0; i < G_N_ELEMENTS(AROUND); i++) {
        for (size_t size = MAX(AROUND[i], 48) - 48; size <= AROUND[i]; size++) {
            g_autoptr(Arena) arena = arena_new();
            g_autofree char *text = g_strnfill(size, 'x');
            Pb__ContainerStatus status = PB__CONTAINER_STATUS__INIT;
            status.id = container_id_to_proto(arena, ID);
            status.diagnostics = text;
            proto_set(&status, state, PB__CONTAINER_STATE__CONTAINER_COMPLETE);
            proto_set(&status, exit_status, -104);
            Blob generated = proto_encode(arena, &status);
            Blob written = completion(arena, text);
            g_assert_cmpmem(written.data, written.len, generated.data, generated.len);
        }
    }
}

TEST(hot, a_status_is_read_back)
{
    g_autoptr(Arena) arena = arena_new();
    HotStatus status;
    g_assert_true(hot_read_status(completion(arena, "too big"), &status, NULL));
    g_assert_true(status.ended && container_id_equal(&status.id, &ID));
    g_assert_cmpint(status.exit_status, ==, -104);
    g_assert_cmpmem(status.diagnostics.data, status.diagnostics.len, "too big", 7);
}

static void assert_refused(Blob message, const char *reason)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(hot_read_status(message, &(HotStatus){0}, &error));
    assert_contains(error->message, reason);
}

#define BYTES(literal) blob_of(literal, sizeof(literal) - 1)
#define SOUND_ID "\x0a\x04\x12\x02\x0a\x00"

TEST(hot, a_malformed_status_is_refused_with_the_field_at_fault)
{
    g_assert_true(hot_read_status(BYTES(SOUND_ID), &(HotStatus){0}, NULL));
    assert_refused(BYTES("\x10\x03"), "id: is missing");
    assert_refused(BYTES(SOUND_ID SOUND_ID), "id: is given twice");
    assert_refused(BYTES(SOUND_ID "\x10\x09"), "state: has the unknown value 9");
    assert_refused(BYTES(SOUND_ID "\x12\x00"), "state: has the wrong type");
    assert_refused(BYTES(SOUND_ID "\x20"), "field 4 is cut short");
    assert_refused(BYTES("\x0a\x06\x12\x02\x0a\x00\x1a\x00"), "id.number: has the wrong type");
}

TEST(hot, a_field_that_is_not_read_may_have_any_type)
{
    g_assert_true(
        hot_read_status(BYTES("\x0a\x06\x08\x07\x12\x02\x0a\x00"), &(HotStatus){0}, NULL));
    g_assert_true(hot_read_status(BYTES(SOUND_ID "\x28\x01\x2a\x00"), &(HotStatus){0}, NULL));
}

TEST(hot, a_message_that_was_expected_to_be_long_may_have_any_length)
{
    static const size_t SIZES[] = {0, 1, 127, 128, 16383, 16384, 1 << 21};
    for (size_t i = 0; i < G_N_ELEMENTS(SIZES); i++) {
        g_autofree char *text = g_strnfill(SIZES[i], 'x');
        Wire nested = {0};
        size_t start = wire_begin_long(&nested, 1);
        wire_put_raw(&nested, blob_of(text, SIZES[i]));
        wire_end_long(&nested, start);
        Wire plain = {0};
        wire_put_text(&plain, 1, text);
        g_autoptr(GBytes) written = wire_finish(&nested);
        g_autoptr(GBytes) expected = wire_finish(&plain);
        g_assert_true(g_bytes_equal(written, expected));
    }
}

TEST(hot, a_heartbeat_is_decoded_as_by_generated_code_wherever_it_is_cut_off)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__HeartbeatRequest request = PB__HEARTBEAT_REQUEST__INIT;
    request.status = proto_new(arena, node_status);
    request.status->node = node_id_to_proto(arena, "host", 1);
    request.status->health = proto_new(arena, node_health);
    request.status->containers = (Blob[]){completion(arena, "a"), completion(arena, "b")};
    request.status->n_containers = 2;
    proto_set(&request, token_sequence, 7);
    Blob bytes = proto_encode(arena, &request);
    for (size_t size = 0; size <= bytes.len; size++) {
        Blob part = blob_of(bytes.data, size);
        const Pb__HeartbeatRequest *hot = hot_decode_heartbeat(arena, part, NULL);
        g_assert_true((hot == NULL) ==
                      (proto_decode(arena, heartbeat_request, part, NULL) == NULL));
        if (hot != NULL) {
            Blob again = proto_encode(arena, hot);
            g_assert_cmpmem(again.data, again.len, part.data, part.len);
        }
    }
}
