/* The login to a DataNode, against a stand-in. tests/interop/jobs/secure.py has the real one. */
#include "auth/digest_md5.h"
#include "fs/hdfs/handshake.h"
#include "proto/build.h"
#include "test.h"

#include <string.h>
#include <sys/socket.h>

#define AES PB__TRANSFER_STEP__CIPHER__SUITE__AES_CTR
#define KEY "0123456789abcdef"

enum {
    SAMPLE_BYTES = 3 * SASL_BUFFER_SIZE + 5,
};

static const FileSystem NO_LIMITS;

/* It logs the client in, and then sends back all that it gets. */
typedef struct {
    Conduit conduit;
    const char *password;
    CipherSuite suite; /* which it chooses, whatever is offered */
    GThread *thread;
    GByteArray *seen; /* what came after the login; with a cipher, as it was on the wire */
} StandIn;

static const Pb__TransferStep *receive_step(StandIn *node, Arena *arena)
{
    return conduit_receive_message(&node->conduit, &pb__transfer_step__descriptor, arena, NULL);
}

static void send_step(StandIn *node, const Pb__TransferStep *step)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    proto_put_delimited(out, step);
    g_assert_true(conduit_send(&node->conduit, out->data, out->len, NULL));
}

/* With one key for both directions, an echo of the wire decrypts to what was sent. */
static Pb__TransferStep__Cipher *choose_cipher(CipherSuite suite, SaslLayer *layer, Arena *arena)
{
    Pb__TransferStep__Cipher *cipher = proto_new_as(arena, &pb__transfer_step__cipher__descriptor);
    g_autoptr(GByteArray) in = g_byte_array_new();
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_assert_true(layer->wrap(layer, blob_of(KEY, strlen(KEY)), in, NULL));
    g_assert_true(layer->wrap(layer, blob_of(KEY, strlen(KEY)), out, NULL));
    cipher->suite = suite;
    proto_set(cipher, in_key, blob_copy(arena, blob_of(in->data, in->len)));
    proto_set(cipher, out_key, blob_copy(arena, blob_of(out->data, out->len)));
    proto_set(cipher, in_iv, blob_of(KEY, strlen(KEY)));
    proto_set(cipher, out_iv, cipher->in_iv);
    return cipher;
}

static bool admit(StandIn *node, Arena *arena)
{
    Protections all = {{PROTECTION_PRIVACY, PROTECTION_INTEGRITY, PROTECTION_AUTHENTICATION}};
    g_autoptr(DigestMd5) digest = digest_md5_new("hdfs", "0", all);
    uint8_t magic[4];
    g_assert_true(conduit_receive(&node->conduit, magic, sizeof magic, NULL));
    g_assert_cmpmem(magic, sizeof magic, "\xde\xad\xbe\xef", 4);
    g_assert_nonnull(receive_step(node, arena));
    Pb__TransferStep *step = proto_new(arena, transfer_step);
    proto_set(step, payload, digest_md5_challenge(digest, arena));
    send_step(node, step);
    g_assert_cmpstr(digest_md5_read_response(digest, receive_step(node, arena)->payload, NULL), ==,
                    "7 pool bm9uY2U=");
    if (!digest_md5_verify(digest, arena, blob_of(node->password, strlen(node->password)),
                           &step->payload, NULL)) {
        step->status = PB__TRANSFER_STEP__STATUS__UNKNOWN_KEY;
        step->message = "no such key";
        send_step(node, step);
        return false;
    }
    g_autoptr(SaslLayer) layer = digest_md5_new_layer(digest);
    if (node->suite != CIPHER_SUITE_NONE) {
        proto_append(arena, step, ciphers, choose_cipher(node->suite, layer, arena));
    }
    send_step(node, step);
    node->conduit.layer = node->suite == CIPHER_SUITE_NONE ? g_steal_pointer(&layer) : NULL;
    return true;
}

static void *serve(void *data)
{
    StandIn *node = data;
    g_autoptr(Arena) arena = arena_new();
    g_byte_array_set_size(node->seen, SAMPLE_BYTES);
    if (admit(node, arena) &&
        conduit_receive(&node->conduit, node->seen->data, SAMPLE_BYTES, NULL)) {
        g_assert_true(conduit_send(&node->conduit, node->seen->data, SAMPLE_BYTES, NULL));
    }
    return NULL;
}

static Conduit connect_to(StandIn *node)
{
    int fds[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds));
    node->conduit = (Conduit){.fs = &NO_LIMITS, .fd = fds[1], .timeout_ms = 60000, .low_mark = 1};
    node->seen = g_byte_array_new();

    Conduit conduit = node->conduit;
    conduit.fd = fds[0];
    node->thread = g_thread_new("datanode", serve, node);
    return conduit;
}

/* Whether the stand-in has seen the sample itself. */
static bool echo(StandIn node, SaslProtection level, CipherSuite offer, GError **error)
{
    static uint8_t sample[SAMPLE_BYTES], back[SAMPLE_BYTES];
    for (size_t i = 0; i < sizeof sample; i++) {
        sample[i] = (uint8_t)g_test_rand_int();
    }
    Conduit conduit = connect_to(&node);
    Handshake handshake = {"7 pool bm9uY2U=", blob_of("secret", 6), {{level}}, offer};
    if (handshake_run(&conduit, &handshake, error)) {
        g_assert_true(conduit_send(&conduit, sample, sizeof sample, NULL));
        g_assert_true(conduit_receive(&conduit, back, 3, NULL));
        g_assert_true(conduit_receive(&conduit, back + 3, sizeof back - 3, NULL));
        g_assert_cmpmem(back, sizeof back, sample, sizeof sample);
        g_assert_true((conduit.layer == NULL && conduit.cipher == NULL) ==
                      (level == PROTECTION_AUTHENTICATION));
    }
    conduit_close(&conduit);
    g_thread_join(node.thread);
    conduit_close(&node.conduit);
    g_autoptr(GByteArray) seen = node.seen;
    return memcmp(seen->data, sample, sizeof sample) == 0;
}

TEST(transfer, bytes_pass_at_each_level)
{
    StandIn node = {.password = "secret", .suite = CIPHER_SUITE_NONE};
    g_assert_true(echo(node, PROTECTION_AUTHENTICATION, CIPHER_SUITE_NONE, NULL));
    g_assert_true(echo(node, PROTECTION_INTEGRITY, CIPHER_SUITE_NONE, NULL));
    g_assert_true(echo(node, PROTECTION_PRIVACY, AES, NULL)); /* which the DataNode declines */
}

TEST(transfer, a_cipher_takes_the_place_of_the_layer)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(
        echo((StandIn){.password = "secret", .suite = AES}, PROTECTION_PRIVACY, AES, &error));
    g_assert_no_error(error);
}

TEST(transfer, a_refusal_names_its_cause)
{
    g_autoptr(GError) error = NULL;
    echo((StandIn){.password = "other"}, PROTECTION_PRIVACY, AES, &error);
    g_assert_cmpint(error_code(error), ==, ERROR_BAD_TOKEN);
    assert_contains(error->message, "cannot log in: it reports no such key");
    g_clear_error(&error);
    echo((StandIn){.password = "secret", .suite = AES}, PROTECTION_PRIVACY, CIPHER_SUITE_NONE,
         &error);
    assert_contains(error->message, "a cipher that was not offered");
}
