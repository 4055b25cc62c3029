/*
 * A wrapped message is: the message, padding if it is encrypted, a signature, and a trailer with
 * its number. Encryption covers all but the trailer, and is one chain of blocks from message to
 * message.
 */
#include "auth/digest_layer.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <string.h>

enum {
    SIGNATURE_SIZE = 10,
    TRAILER_SIZE = 6,
    BLOCK_SIZE = 8,
    DES_KEY_BITS = 7, /* in each byte; the last is for parity, which OpenSSL ignores */
};

typedef struct {
    DigestKey signing_key;
    EVP_CIPHER_CTX *cipher; /* NULL if nothing is encrypted */
    uint32_t count;
} Direction;

typedef struct {
    SaslLayer visible;
    Direction sending;
    Direction receiving;
    bool has_cipher; /* false if one is needed and this OpenSSL has none */
} DigestLayer;

static DigestKey derive(const DigestKey *session, const char *from, const char *direction,
                        const char *use)
{
    g_autofree char *label =
        g_strdup_printf("Digest %s to %s %s key magic constant", from, direction, use);
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(md5, session->bytes, sizeof session->bytes);
    g_checksum_update(md5, (const guchar *)label, -1);
    DigestKey key;
    g_checksum_get_digest(md5, key.bytes, &(gsize){sizeof key.bytes});
    return key;
}

/* Two DES keys are made of the first 14 bytes. */
static DigestKey spread_bits(const DigestKey *packed)
{
    DigestKey spread;
    for (size_t i = 0; i < sizeof spread.bytes; i++) {
        size_t bit = i * DES_KEY_BITS;
        unsigned window = (unsigned)packed->bytes[bit / 8] << 8 | packed->bytes[bit / 8 + 1];
        spread.bytes[i] = (uint8_t)(window >> (8 - bit % 8)) & 0xfe;
    }
    return spread;
}

static bool set_up(Direction *direction, const DigestKey *session, const char *name, bool encrypts,
                   bool is_sending)
{
    direction->signing_key = derive(session, "session key", name, "signing");
    if (!encrypts) {
        return true;
    }
    DigestKey sealing = derive(session, "H(A1)", name, "sealing");
    DigestKey key = spread_bits(&sealing);
    direction->cipher = EVP_CIPHER_CTX_new();
    return EVP_CipherInit_ex(direction->cipher, EVP_des_ede_cbc(), NULL, key.bytes,
                             sealing.bytes + BLOCK_SIZE, is_sending) == 1 &&
           EVP_CIPHER_CTX_set_padding(direction->cipher, 0) == 1;
}

/* In place, on whole blocks. */
static bool run_cipher(const DigestLayer *layer, Direction *direction, uint8_t *bytes, size_t size,
                       GError **error)
{
    int written = 0;
    if (direction->cipher != NULL &&
        (!layer->has_cipher ||
         EVP_CipherUpdate(direction->cipher, bytes, &written, bytes, (int)size) != 1)) {
        return fail(error, ERROR_UNSUPPORTED,
                    "privacy with a token needs 3DES, which this machine's OpenSSL refuses");
    }
    return true;
}

static DigestKey sign(const Direction *direction, Blob message)
{
    const DigestKey *key = &direction->signing_key;
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_MD5, key->bytes, sizeof key->bytes);
    uint32_t count = GUINT32_TO_BE(direction->count);
    g_hmac_update(hmac, (const guchar *)&count, sizeof count);
    g_hmac_update(hmac, message.data, (gssize)message.len);
    DigestKey signature;
    g_hmac_get_digest(hmac, signature.bytes, &(gsize){sizeof signature.bytes});
    return signature;
}

typedef struct {
    uint8_t bytes[TRAILER_SIZE];
} Trailer;

static Trailer trailer_of(const Direction *direction)
{
    Trailer trailer = {{0, 1}};
    uint32_t count = GUINT32_TO_BE(direction->count);
    memcpy(trailer.bytes + TRAILER_SIZE - sizeof count, &count, sizeof count);
    return trailer;
}

static bool wrap(SaslLayer *visible, Blob plain, GByteArray *out, GError **error)
{
    DigestLayer *layer = (DigestLayer *)visible;
    Direction *direction = &layer->sending;
    guint start = out->len;
    g_byte_array_append(out, plain.data, plain.len);
    if (direction->cipher != NULL) {
        uint8_t size = BLOCK_SIZE - (plain.len + SIGNATURE_SIZE) % BLOCK_SIZE;
        uint8_t padding[BLOCK_SIZE];
        memset(padding, size, sizeof padding);
        g_byte_array_append(out, padding, size);
    }
    DigestKey signature = sign(direction, plain);
    g_byte_array_append(out, signature.bytes, SIGNATURE_SIZE);
    if (!run_cipher(layer, direction, out->data + start, out->len - start, error)) {
        g_byte_array_set_size(out, start);
        return false;
    }
    Trailer trailer = trailer_of(direction);
    g_byte_array_append(out, trailer.bytes, TRAILER_SIZE);
    direction->count++;
    return true;
}

/* Takes padding and signature off `body`. A bad padding and a bad signature look the same. */
static bool strip(const Direction *direction, Blob *body, GError **error)
{
    body->len -= SIGNATURE_SIZE;
    const uint8_t *given = body->data + body->len;
    bool is_sound = true;
    if (direction->cipher != NULL) {
        size_t size = given[-1];
        is_sound = size >= 1 && size <= MIN(BLOCK_SIZE, body->len);
        size = is_sound ? size : 0;
        for (size_t i = 1; i <= size; i++) {
            is_sound &= *(given - i) == size;
        }
        body->len -= size;
    }
    DigestKey expected = sign(direction, *body);
    is_sound &= CRYPTO_memcmp(given, expected.bytes, SIGNATURE_SIZE) == 0;
    return is_sound || fail(error, ERROR_DENIED, "a wrapped message has the wrong signature");
}

static bool unwrap(SaslLayer *visible, Blob wrapped, GByteArray *out, GError **error)
{
    DigestLayer *layer = (DigestLayer *)visible;
    Direction *direction = &layer->receiving;
    size_t size = wrapped.len - TRAILER_SIZE;
    if (wrapped.len < SIGNATURE_SIZE + TRAILER_SIZE || size > INT_MAX ||
        (direction->cipher != NULL && size % BLOCK_SIZE != 0)) {
        return fail(error, ERROR_DENIED, "no wrapped message has %zu bytes", wrapped.len);
    }
    Trailer trailer = trailer_of(direction);
    if (memcmp(wrapped.data + size, trailer.bytes, TRAILER_SIZE) != 0) {
        return fail(error, ERROR_DENIED, "a wrapped message is replayed or out of order");
    }
    guint start = out->len;
    g_byte_array_append(out, wrapped.data, size);
    Blob body = blob_of(out->data + start, size);
    bool is_genuine =
        run_cipher(layer, direction, body.data, size, error) && strip(direction, &body, error);
    g_byte_array_set_size(out, start + (is_genuine ? body.len : 0));
    direction->count += is_genuine;
    return is_genuine;
}

static void release(SaslLayer *visible)
{
    DigestLayer *layer = (DigestLayer *)visible;
    EVP_CIPHER_CTX_free(layer->sending.cipher);
    EVP_CIPHER_CTX_free(layer->receiving.cipher);
    OPENSSL_cleanse(layer, sizeof *layer);
    g_free(layer);
}

SaslLayer *digest_layer_new(const DigestKey *session, bool is_server, bool encrypts,
                            size_t peer_buffer)
{
    static const char *const FROM[] = {"client-to-server", "server-to-client"};
    DigestLayer *layer = g_new0(DigestLayer, 1);
    size_t max_plain = peer_buffer - BLOCK_SIZE - SIGNATURE_SIZE - TRAILER_SIZE;
    layer->visible = (SaslLayer){max_plain, wrap, unwrap, release};
    layer->has_cipher = set_up(&layer->sending, session, FROM[is_server], encrypts, true);
    layer->has_cipher &= set_up(&layer->receiving, session, FROM[!is_server], encrypts, false);
    return &layer->visible;
}
