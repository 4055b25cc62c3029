#include "fs/hdfs/conduit.h"

#include "fs/wait.h"
#include "os/clock.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BATCH_BYTES = 2 * 1024 * 1024,
    MAX_LENGTH_BYTES = 3, /* of a message's varint, which makes it 2 MiB at most */
};

bool conduit_open(Conduit *conduit, const FileSystem *fs, const SocketAddress *address,
                  int64_t timeout_ms, GError **error)
{
    conduit_close(conduit);
    int fd = net_connect(address, error);
    if (fd < 0) {
        return false;
    }
    if (!fs_wait(fs, fd, POLLOUT, timeout_ms, error) || !net_connected(fd, error)) {
        close(fd);
        return false;
    }
    *conduit = (Conduit){.fs = fs, .fd = fd, .timeout_ms = timeout_ms, .low_mark = 1};
    return true;
}

void conduit_close(Conduit *conduit)
{
    if (conduit_is_open(conduit)) {
        close(conduit->fd);
        cipher_free(conduit->cipher);
        sasl_layer_free(conduit->layer);
        g_clear_pointer(&conduit->unwrapped, g_byte_array_unref);
        *conduit = (Conduit){0};
    }
}

/* Being woken for each packet costs both ends more than the copying does. */
static void wake_for_batches(Conduit *conduit)
{
    int mark = (int)CLAMP(conduit->promised, 1, BATCH_BYTES);
    if (mark != conduit->low_mark &&
        setsockopt(conduit->fd, SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark) == 0) {
        conduit->low_mark = mark;
    }
}

static bool await(Conduit *conduit, short direction, int64_t end, GError **error)
{
    wake_for_batches(conduit);
    return fs_wait(conduit->fs, conduit->fd, direction, MAX(end - clock_boot_ms(), 0), error);
}

/* The time-out is for the whole, so that a peer cannot hold the call with a byte now and then. */
static bool transfer(Conduit *conduit, short direction, uint8_t *bytes, size_t size, int64_t end,
                     GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = direction == POLLIN
                            ? recv(conduit->fd, bytes + done, size - done, 0)
                            : send(conduit->fd, bytes + done, size - done, MSG_NOSIGNAL);
        if (count > 0) {
            done += (size_t)count;
            conduit->promised -= direction == POLLIN ? MIN(count, conduit->promised) : 0;
        } else if (count == 0 || errno != EAGAIN) {
            return fail(error, ERROR_UNREACHABLE, "%s",
                        count == 0 ? "it closed the connection" : g_strerror(errno));
        } else if (!await(conduit, direction, end, error)) {
            return false;
        }
    }
    return true;
}

static bool wrap_all(SaslLayer *layer, Blob plain, GByteArray *out, GError **error)
{
    for (size_t done = 0; done < plain.len; done += layer->max_plain) {
        guint start = out->len;
        uint32_t length = 0;
        g_byte_array_append(out, (uint8_t *)&length, sizeof length);
        if (!layer->wrap(layer, blob_of(plain.data + done, MIN(plain.len - done, layer->max_plain)),
                         out, error)) {
            return false;
        }
        length = GUINT32_TO_BE(out->len - start - sizeof length);
        memcpy(out->data + start, &length, sizeof length);
    }
    return true;
}

bool conduit_send(Conduit *conduit, const void *bytes, size_t size, GError **error)
{
    int64_t end = clock_boot_ms() + conduit->timeout_ms;
    if (conduit->cipher == NULL && conduit->layer == NULL) {
        return transfer(conduit, POLLOUT, (uint8_t *)bytes, size, end, error);
    }
    g_autoptr(GByteArray) out = g_byte_array_new();
    if (conduit->cipher != NULL) {
        cipher_encrypt(conduit->cipher, g_byte_array_append(out, bytes, (guint)size)->data, size);
    } else if (!wrap_all(conduit->layer, blob_of(bytes, size), out, error)) {
        return false;
    }
    return transfer(conduit, POLLOUT, out->data, out->len, end, error);
}

static bool unwrap_next(Conduit *conduit, int64_t end, GError **error)
{
    uint32_t length;
    if (!transfer(conduit, POLLIN, (uint8_t *)&length, sizeof length, end, error)) {
        return false;
    }
    length = GUINT32_FROM_BE(length);
    if (length > CONDUIT_MAX_WRAPPED) {
        return fail(error, ERROR_LIMIT, "it announces a wrapped message of %u bytes", length);
    }
    g_autofree uint8_t *wrapped = g_malloc(length);
    g_autoptr(GByteArray) plain = g_byte_array_new();
    if (!transfer(conduit, POLLIN, wrapped, length, end, error) ||
        !conduit->layer->unwrap(conduit->layer, blob_of(wrapped, length), plain, error)) {
        return false;
    }
    if (plain->len == 0) {
        return fail(error, ERROR_INVALID, "it sent a wrapped message with nothing in it");
    }
    conduit->unwrapped = g_steal_pointer(&plain);
    conduit->taken = 0;
    return true;
}

static bool receive_wrapped(Conduit *conduit, uint8_t *bytes, size_t size, int64_t end,
                            GError **error)
{
    conduit->promised = 0; /* some of that may be here already */
    for (size_t done = 0; done < size;) {
        if (conduit->unwrapped == NULL && !unwrap_next(conduit, end, error)) {
            return false;
        }
        size_t count = MIN(size - done, conduit->unwrapped->len - conduit->taken);
        memcpy(bytes + done, conduit->unwrapped->data + conduit->taken, count);
        done += count;
        conduit->taken += count;
        if (conduit->taken == conduit->unwrapped->len) {
            g_clear_pointer(&conduit->unwrapped, g_byte_array_unref);
        }
    }
    return true;
}

bool conduit_receive(Conduit *conduit, void *bytes, size_t size, GError **error)
{
    int64_t end = clock_boot_ms() + conduit->timeout_ms;
    if (conduit->layer != NULL) {
        return receive_wrapped(conduit, bytes, size, end, error);
    }
    bool received = transfer(conduit, POLLIN, bytes, size, end, error);
    if (received && conduit->cipher != NULL) {
        cipher_decrypt(conduit->cipher, bytes, size);
    }
    return received;
}

void *conduit_receive_message(Conduit *conduit, const ProtobufCMessageDescriptor *type,
                              Arena *arena, GError **error)
{
    size_t size = 0;
    for (int i = 0; i < MAX_LENGTH_BYTES; i++) {
        uint8_t byte;
        if (!conduit_receive(conduit, &byte, 1, error)) {
            return NULL;
        }
        size |= (size_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            void *bytes = arena_alloc(arena, size);
            return conduit_receive(conduit, bytes, size, error)
                       ? proto_decode_as(arena, type, blob_of(bytes, size), error)
                       : NULL;
        }
    }
    g_set_error(error, WEFT_ERROR, ERROR_LIMIT, "it announces a reply of over 2 MiB");
    return NULL;
}
