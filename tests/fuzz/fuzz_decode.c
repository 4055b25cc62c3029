/* Bytes are refused with a reason, or decode to a sound message. The first byte picks the type. */
#include "fuzz.h"
#include "proto/client.pb-c.h"
#include "proto/codec.h"
#include "proto/containers.pb-c.h"
#include "proto/master.pb-c.h"
#include "proto/recovery.pb-c.h"
#include "proto/tracker.pb-c.h"

static const ProtobufCMessageDescriptor *const TYPES[] = {
    &pb__allocate_request__descriptor,  &pb__allocate_reply__descriptor,
    &pb__app_spec__descriptor,          &pb__apps_request__descriptor,
    &pb__heartbeat_request__descriptor, &pb__register_node_request__descriptor,
    &pb__queue_reply__descriptor,       &pb__start_request__descriptor,
    &pb__saved_app__descriptor,         &pb__saved_attempt__descriptor,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    const ProtobufCMessageDescriptor *type = TYPES[data[0] % G_N_ELEMENTS(TYPES)];
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const void *message = proto_decode_as(arena, type, blob_of(data + 1, size - 1), &error);
    g_assert((message == NULL) == (error != NULL));
    if (message != NULL) {
        g_assert_nonnull(proto_decode_as(arena, type, proto_encode(arena, message), NULL));
    }
    return 0;
}
