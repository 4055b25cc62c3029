#include "auth/digest_md5.h"

#include "auth/digest_fields.h"
#include "auth/digest_layer.h"
#include "auth/random.h"

#include <openssl/crypto.h>
#include <string.h>

#define FIRST_COUNT "00000001"
#define CIPHER "3des"

/* The RFC's names, in the order of SaslProtection's bits. */
static const char *const QOPS[PROTECTION_LEVELS] = {"auth", "auth-int", "auth-conf"};

/* 128 bits in hexadecimal: a nonce, or a hash. */
typedef struct {
    char text[33];
} Hex;

struct DigestMd5 {
    const char *protocol;
    const char *server;
    Protections protections;
    bool is_server;
    Hex own_nonce;

    /* From the peer's first message on. */
    Arena *arena;
    DigestFields fields; /* as the response has them */
    SaslProtection protection;
    size_t peer_buffer;
    DigestKey session;
    bool is_proven;
};

DigestMd5 *digest_md5_new(const char *protocol, const char *server, Protections protections)
{
    DigestMd5 *digest = g_new(DigestMd5, 1);
    *digest = (DigestMd5){.protocol = protocol, .server = server, .protections = protections};
    guint64 bits[2];
    random_fill(bits, sizeof bits);
    g_snprintf(digest->own_nonce.text, sizeof digest->own_nonce.text,
               "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", bits[0], bits[1]);
    return digest;
}

void digest_md5_free(DigestMd5 *digest)
{
    if (digest != NULL) {
        g_clear_pointer(&digest->arena, arena_free);
        OPENSSL_cleanse(digest, sizeof *digest);
        g_free(digest);
    }
}

void digest_md5_set_nonce(DigestMd5 *digest, const char *nonce)
{
    g_strlcpy(digest->own_nonce.text, nonce, sizeof digest->own_nonce.text);
}

static Blob blob_of_text(const char *text)
{
    return blob_of(text, strlen(text));
}

/* The MD5 of `prefix` and then of `parts`, which end with NULL, with colons between them all. */
static DigestKey hash_joined(Blob prefix, const char *const *parts)
{
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(md5, prefix.data, (gssize)prefix.len);
    for (; *parts != NULL; parts++) {
        g_checksum_update(md5, (const guchar *)":", 1);
        g_checksum_update(md5, (const guchar *)*parts, -1);
    }
    DigestKey hash;
    g_checksum_get_digest(md5, hash.bytes, &(gsize){sizeof hash.bytes});
    return hash;
}

static Hex hex_of(DigestKey hash)
{
    static const char DIGITS[] = "0123456789abcdef";
    Hex hex = {""};
    for (size_t i = 0; i < sizeof hash.bytes; i++) {
        hex.text[2 * i] = DIGITS[hash.bytes[i] >> 4];
        hex.text[2 * i + 1] = DIGITS[hash.bytes[i] & 0xf];
    }
    return hex;
}

static void set_session_key(DigestMd5 *digest, Blob password)
{
    const DigestFields *fields = &digest->fields;
    g_autofree char *password_text = g_base64_encode(password.data, password.len);
    const char *realm = fields->realm != NULL ? fields->realm : "";
    DigestKey secret =
        hash_joined(blob_of_text(fields->username), (const char *[]){realm, password_text, NULL});
    digest->session = hash_joined(blob_of(secret.bytes, sizeof secret.bytes),
                                  (const char *[]){fields->nonce, fields->cnonce, NULL});
}

static const char *qop_of(SaslProtection protection)
{
    return QOPS[g_bit_nth_lsf(protection, -1)];
}

/* RFC 2831, 2.1.2.1. `verb` is "AUTHENTICATE" in the client's response, and "" in the proof. */
static Hex compute(const DigestMd5 *digest, const char *verb)
{
    const DigestFields *fields = &digest->fields;
    const char *zeros =
        digest->protection != PROTECTION_AUTHENTICATION ? "00000000000000000000000000000000" : NULL;
    Hex a1 = hex_of(digest->session);
    Hex a2 = hex_of(hash_joined(blob_of_text(verb), (const char *[]){fields->uri, zeros, NULL}));
    return hex_of(hash_joined(blob_of_text(a1.text),
                              (const char *[]){fields->nonce, FIRST_COUNT, fields->cnonce,
                                               qop_of(digest->protection), a2.text, NULL}));
}

static bool matches(const char *given, Hex expected)
{
    return given != NULL && strlen(given) == sizeof expected.text - 1 &&
           CRYPTO_memcmp(given, expected.text, sizeof expected.text) == 0;
}

/* `qop` and `cipher` are lists in a challenge, and single words in a response. */
static bool agree_on_protection(DigestMd5 *digest, GError **error)
{
    const DigestFields *fields = &digest->fields;
    unsigned offered = fields->qop == NULL ? PROTECTION_AUTHENTICATION : 0;
    for (int i = 0; i < PROTECTION_LEVELS; i++) {
        offered |= (unsigned)digest_fields_lists(fields->qop, QOPS[i]) << i;
    }
    digest->protection = protections_choose(digest->protections, offered, error);
    if (digest->protection == PROTECTION_PRIVACY && !digest_fields_lists(fields->cipher, CIPHER)) {
        return fail(error, ERROR_UNSUPPORTED,
                    "the peer does not take " CIPHER ", which is Weft's only DIGEST-MD5 cipher");
    }
    return digest->protection != PROTECTION_NONE;
}

static bool read_peer(DigestMd5 *digest, Blob message, GError **error)
{
    g_assert(digest->arena == NULL);
    digest->arena = arena_new();
    if (!digest_fields_parse(digest->arena, message, &digest->fields, error) ||
        !agree_on_protection(digest, error)) {
        return false;
    }
    guint64 size = SASL_BUFFER_SIZE;
    if (digest->fields.maxbuf != NULL &&
        !g_ascii_string_to_unsigned(digest->fields.maxbuf, 10, SASL_MIN_BUFFER_SIZE, INT32_MAX,
                                    &size, NULL)) {
        return fail(error, ERROR_INVALID, "DIGEST-MD5's maxbuf must be a number of at least %d",
                    SASL_MIN_BUFFER_SIZE);
    }
    digest->peer_buffer = MIN(size, SASL_BUFFER_SIZE);
    return true;
}

static const char *own_uri(const DigestMd5 *digest)
{
    return arena_printf(digest->arena, "%s/%s", digest->protocol, digest->server);
}

Blob digest_md5_challenge(DigestMd5 *digest, Arena *arena)
{
    digest->is_server = true;
    unsigned bits = protections_bits(digest->protections);
    g_autoptr(GString) qops = g_string_new(NULL);
    for (int i = 0; i < PROTECTION_LEVELS; i++) {
        if (bits & 1U << i) {
            g_string_append_printf(qops, "%s%s", qops->len > 0 ? "," : "", QOPS[i]);
        }
    }
    return blob_of_text(arena_printf(
        arena, "realm=\"%s\",nonce=\"%s\",qop=\"%s\",charset=utf-8,%salgorithm=md5-sess",
        digest->server, digest->own_nonce.text, qops->str,
        bits & PROTECTION_PRIVACY ? "cipher=\"" CIPHER "\"," : ""));
}

static bool check_response(const DigestMd5 *digest, GError **error)
{
    const DigestFields *fields = &digest->fields;
    if (fields->username == NULL || fields->nonce == NULL || fields->cnonce == NULL) {
        return fail(error, ERROR_INVALID, "a DIGEST-MD5 response lacks username, nonce or cnonce");
    }
    const char *uri = own_uri(digest);
    if (g_strcmp0(fields->uri, uri) != 0 || g_strcmp0(fields->nonce_count, FIRST_COUNT) != 0) {
        return fail(error, ERROR_INVALID,
                    "a DIGEST-MD5 response must have digest-uri %s and nc " FIRST_COUNT, uri);
    }
    return true;
}

const char *digest_md5_read_response(DigestMd5 *digest, Blob response, GError **error)
{
    bool is_sound = read_peer(digest, response, error) && check_response(digest, error);
    return is_sound ? digest->fields.username : NULL;
}

bool digest_md5_verify(DigestMd5 *digest, Arena *arena, Blob password, Blob *proof, GError **error)
{
    if (!matches(digest->fields.nonce, digest->own_nonce)) {
        return fail(error, ERROR_BAD_TOKEN, "the login answers another challenge");
    }
    set_session_key(digest, password);
    if (!matches(digest->fields.response, compute(digest, "AUTHENTICATE"))) {
        return fail(error, ERROR_BAD_TOKEN, "the token's password is wrong");
    }
    digest->is_proven = true;
    *proof = blob_of_text(arena_printf(arena, "rspauth=%s", compute(digest, "").text));
    return true;
}

bool digest_md5_respond(DigestMd5 *digest, Arena *arena, Blob challenge, const char *user_name,
                        Blob password, Blob *response, GError **error)
{
    DigestFields *fields = &digest->fields;
    if (!read_peer(digest, challenge, error)) {
        return false;
    }
    if (fields->nonce == NULL) {
        return fail(error, ERROR_INVALID, "a DIGEST-MD5 challenge lacks its nonce");
    }
    fields->username = arena_strdup(digest->arena, user_name);
    fields->cnonce = digest->own_nonce.text;
    fields->uri = own_uri(digest);
    set_session_key(digest, password);

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "charset=utf-8,qop=%s,nc=" FIRST_COUNT, qop_of(digest->protection));
    digest_fields_append(text, "username", fields->username);
    digest_fields_append(text, "realm", fields->realm);
    digest_fields_append(text, "nonce", fields->nonce);
    digest_fields_append(text, "cnonce", fields->cnonce);
    digest_fields_append(text, "digest-uri", fields->uri);
    digest_fields_append(text, "cipher", digest->protection == PROTECTION_PRIVACY ? CIPHER : NULL);
    g_string_append_printf(text, ",response=%s", compute(digest, "AUTHENTICATE").text);
    *response = blob_copy(arena, blob_of(text->str, text->len));
    return true;
}

bool digest_md5_check_proof(DigestMd5 *digest, Blob proof, GError **error)
{
    DigestFields fields;
    digest->is_proven = digest_fields_parse(digest->arena, proof, &fields, NULL) &&
                        matches(fields.rspauth, compute(digest, ""));
    return digest->is_proven ||
           fail(error, ERROR_BAD_TOKEN, "the server did not prove that it knows the token");
}

SaslProtection digest_md5_protection(const DigestMd5 *digest)
{
    g_assert(digest->is_proven);
    return digest->protection;
}

SaslLayer *digest_md5_new_layer(const DigestMd5 *digest)
{
    SaslProtection protection = digest_md5_protection(digest);
    if (protection == PROTECTION_AUTHENTICATION) {
        return NULL;
    }
    return digest_layer_new(&digest->session, digest->is_server, protection == PROTECTION_PRIVACY,
                            digest->peer_buffer);
}
