/*
 * What a DataNode sends as it logs a client in, and afterwards. No input can make a valid proof, so
 * the cipher and the wrapped stream are also read through a layer that passes everything.
 */
#include "fs/hdfs/handshake.h"
#include "fuzz.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_BYTES = 32 * 1024, /* which a socket's buffer holds */
};

static bool pass(G_GNUC_UNUSED SaslLayer *layer, Blob bytes, GByteArray *out,
                 G_GNUC_UNUSED GError **error)
{
    g_byte_array_append(out, bytes.data, (guint)bytes.len);
    return true;
}

static void release(G_GNUC_UNUSED SaslLayer *layer)
{
}

static SaslLayer passing = {SASL_BUFFER_SIZE, pass, pass, release};

/* A connection on which `bytes` have come, and then the end. */
static Conduit bringing(Blob bytes, int *peer)
{
    static const FileSystem NO_LIMITS;
    int fds[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds));
    g_assert_cmpint(write(fds[1], bytes.data, bytes.len), ==, bytes.len);
    shutdown(fds[1], SHUT_WR);
    *peer = fds[1];
    return (Conduit){.fs = &NO_LIMITS, .fd = fds[0], .low_mark = 1};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Blob bytes = blob_of(data, MIN(size, MAX_BYTES));
    int peer;
    Conduit conduit = bringing(bytes, &peer);
    Handshake handshake = {"user",
                           blob_of("secret", 6),
                           {{PROTECTION_PRIVACY}},
                           PB__TRANSFER_STEP__CIPHER__SUITE__AES_CTR};
    g_assert_false(handshake_run(&conduit, &handshake, NULL));
    close(peer);

    conduit = bringing(bytes, &peer);
    conduit.layer = &passing;
    const Pb__TransferStep *step;
    while ((step = conduit_receive_message(&conduit, &pb__transfer_step__descriptor, arena,
                                           NULL)) != NULL) {
        g_autoptr(Cipher) cipher =
            step->n_ciphers > 0 ? cipher_new(step->ciphers[0], &passing, NULL) : NULL;
        if (cipher != NULL) {
            cipher_decrypt(cipher, blob_copy(arena, step->payload).data, step->payload.len);
        }
    }
    conduit_close(&conduit);
    close(peer);
    return 0;
}
