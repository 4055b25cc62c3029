/* Any packet that reaches root's launcher is skipped, or has a known kind and strings that end. */
#include "fuzz.h"
#include "nm/launcher/request.h"
#include "nm/launcher/steps.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void read_packet(const uint8_t *data, size_t size)
{
    Request request;
    memset(&request, size > 0 ? data[size - 1] : 0, sizeof request);
    memcpy(&request, data, MIN(size, sizeof request));
    int ends[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
    send(ends[1], &request, size % 8 == 7 ? MIN(size, sizeof request) : sizeof request, 0);
    close(ends[1]);
    while (request_receive(ends[0], &request)) {
        g_assert_cmpuint(request.kind, <, REQUEST_KIND_COUNT);
        g_assert_nonnull(memchr(request.user, 0, sizeof request.user));
        g_assert_nonnull(memchr(request.app, 0, sizeof request.app));
        g_assert_nonnull(memchr(request.root, 0, sizeof request.root));
        request_close(&request);
    }
    close(ends[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_packet(data, size);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(GVariant) steps =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(FILE_STEPS_TYPE), bytes, false));
    for (size_t i = 0; i < g_variant_n_children(steps); i++) {
        FileStep step = file_step_at(steps, i, arena);
        g_assert_true(step.root != NULL && step.path != NULL && step.size <= size);
    }
    return 0;
}
