#include "auth/digest.h"

#include "auth/random.h"

#include <openssl/crypto.h>
#include <string.h>

#define DIGEST_URI "/" DIGEST_SERVER_ID
#define FIRST_COUNT "00000001"
#define SPACES " \t\r\n"

static const char **field_named(DigestFields *fields, const char *name, size_t length)
{
    const struct {
        const char *name;
        const char **field;
    } known[] = {
        {"username", &fields->username}, {"realm", &fields->realm},
        {"nonce", &fields->nonce},       {"cnonce", &fields->cnonce},
        {"nc", &fields->nonce_count},    {"qop", &fields->qop},
        {"digest-uri", &fields->uri},    {"response", &fields->response},
        {"rspauth", &fields->rspauth},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (strlen(known[i].name) == length &&
            g_ascii_strncasecmp(known[i].name, name, length) == 0) {
            return known[i].field;
        }
    }
    return NULL;
}

/* Moves past a bare or quoted value, and gives it unescaped; NULL if its quote does not close. */
static const char *take_value(Arena *arena, const char **rest)
{
    const char *at = *rest;
    if (*at != '"') {
        *rest += strcspn(at, "," SPACES);
        return arena_printf(arena, "%.*s", (int)(*rest - at), at);
    }
    g_autoptr(GString) value = g_string_new(NULL);
    for (at++; *at != '"'; at++) {
        at += *at == '\\';
        if (*at == '\0') {
            return NULL;
        }
        g_string_append_c(value, *at);
    }
    *rest = at + 1;
    return arena_strdup(arena, value->str);
}

static bool take_directive(Arena *arena, const char **rest, DigestFields *fields, GError **error)
{
    const char *name = *rest;
    int length = (int)strcspn(name, "=," SPACES);
    *rest += length + strspn(name + length, SPACES);
    const char *value = NULL;
    if (**rest == '=') {
        *rest += 1 + strspn(*rest + 1, SPACES);
        value = take_value(arena, rest);
    }
    if (value == NULL) {
        return fail(error, ERROR_INVALID, "a DIGEST-MD5 directive is not NAME=VALUE");
    }
    const char **field = field_named(fields, name, length);
    if (field != NULL && *field != NULL) {
        return fail(error, ERROR_INVALID, "DIGEST-MD5's %.*s is given twice", length, name);
    }
    if (field != NULL) {
        *field = value;
    }
    return true;
}

static bool parse(Arena *arena, Blob message, DigestFields *fields, GError **error)
{
    if (message.len == 0 || message.len > DIGEST_MAX_MESSAGE ||
        memchr(message.data, '\0', message.len) != NULL) {
        return fail(error, ERROR_INVALID, "a DIGEST-MD5 message must be text of 1 to %d bytes",
                    DIGEST_MAX_MESSAGE);
    }
    *fields = (DigestFields){0};
    const char *rest = arena_printf(arena, "%.*s", (int)message.len, (const char *)message.data);
    while (*(rest += strspn(rest, "," SPACES)) != '\0') {
        if (!take_directive(arena, &rest, fields, error)) {
            return false;
        }
    }
    return true;
}

/* The MD5 of `prefix` and then of `parts`, which end with NULL, with colons between them all. */
static GChecksum *hash_joined(Blob prefix, const char *const *parts)
{
    GChecksum *md5 = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(md5, prefix.data, (gssize)prefix.len);
    for (; *parts != NULL; parts++) {
        g_checksum_update(md5, (const guchar *)":", 1);
        g_checksum_update(md5, (const guchar *)*parts, -1);
    }
    return md5;
}

static Blob blob_of_text(const char *text)
{
    return blob_of(text, strlen(text));
}

/* RFC 2831, 2.1.2.1. `verb` is "AUTHENTICATE" in the client's response, and "" in the proof. */
static DigestHex compute(const DigestFields *fields, Blob password, const char *verb)
{
    g_autofree char *password_text = g_base64_encode(password.data, password.len);
    const char *realm = fields->realm != NULL ? fields->realm : "";
    g_autoptr(GChecksum) secret =
        hash_joined(blob_of_text(fields->username), (const char *[]){realm, password_text, NULL});
    uint8_t secret_bytes[16];
    g_checksum_get_digest(secret, secret_bytes, &(gsize){sizeof secret_bytes});

    g_autoptr(GChecksum) a1 = hash_joined(blob_of(secret_bytes, sizeof secret_bytes),
                                          (const char *[]){fields->nonce, fields->cnonce, NULL});
    g_autoptr(GChecksum) a2 = hash_joined(blob_of_text(verb), (const char *[]){DIGEST_URI, NULL});
    g_autoptr(GChecksum) whole =
        hash_joined(blob_of_text(g_checksum_get_string(a1)),
                    (const char *[]){fields->nonce, FIRST_COUNT, fields->cnonce, "auth",
                                     g_checksum_get_string(a2), NULL});
    DigestHex hex;
    g_strlcpy(hex.text, g_checksum_get_string(whole), sizeof hex.text);
    return hex;
}

static bool matches(const char *given, const DigestHex *expected)
{
    return given != NULL && strlen(given) == sizeof expected->text - 1 &&
           CRYPTO_memcmp(given, expected->text, sizeof expected->text) == 0;
}

static DigestHex new_nonce(void)
{
    guint64 bits[2];
    random_fill(bits, sizeof bits);
    DigestHex nonce;
    g_snprintf(nonce.text, sizeof nonce.text,
               "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", bits[0], bits[1]);
    return nonce;
}

/* `qop` is a list in a challenge, and one word in a response. Absent, it means "auth". */
static bool check_protection(const char *qop, GError **error)
{
    g_auto(GStrv) choices = g_strsplit_set(qop != NULL ? qop : "auth", "," SPACES, -1);
    if (!g_strv_contains((const char *const *)choices, "auth")) {
        return fail(error, ERROR_UNSUPPORTED,
                    "the peer wants the protection \"%.40s\", and Weft supports only "
                    "hadoop.rpc.protection=authentication",
                    qop);
    }
    return true;
}

Blob digest_challenge(Arena *arena, DigestHex *nonce)
{
    *nonce = new_nonce();
    return blob_of_text(arena_printf(arena,
                                     "realm=\"" DIGEST_SERVER_ID "\",nonce=\"%s\",qop=\"auth\","
                                     "charset=utf-8,algorithm=md5-sess",
                                     nonce->text));
}

bool digest_read_response(Arena *arena, Blob response, DigestFields *fields, Blob *identifier,
                          GError **error)
{
    if (!parse(arena, response, fields, error) || !check_protection(fields->qop, error)) {
        return false;
    }
    if (fields->username == NULL || fields->nonce == NULL || fields->cnonce == NULL) {
        return fail(error, ERROR_INVALID, "a DIGEST-MD5 response lacks username, nonce or cnonce");
    }
    if (g_strcmp0(fields->uri, DIGEST_URI) != 0 ||
        g_strcmp0(fields->nonce_count, FIRST_COUNT) != 0) {
        return fail(error, ERROR_INVALID,
                    "a DIGEST-MD5 response must have digest-uri " DIGEST_URI
                    " and nc " FIRST_COUNT);
    }
    gsize size = 0;
    g_autofree guchar *decoded = g_base64_decode(fields->username, &size);
    *identifier = blob_copy(arena, blob_of(decoded, size));
    return true;
}

bool digest_verify(Arena *arena, const DigestFields *fields, const DigestHex *nonce, Blob password,
                   Blob *proof, GError **error)
{
    if (!matches(fields->nonce, nonce)) {
        return fail(error, ERROR_BAD_TOKEN, "the login answers another challenge");
    }
    DigestHex expected = compute(fields, password, "AUTHENTICATE");
    if (!matches(fields->response, &expected)) {
        return fail(error, ERROR_BAD_TOKEN, "the token's password is wrong");
    }
    *proof = blob_of_text(arena_printf(arena, "rspauth=%s", compute(fields, password, "").text));
    return true;
}

static void append_quoted(GString *text, const char *name, const char *value)
{
    g_string_append_printf(text, ",%s=\"", name);
    for (; *value != '\0'; value++) {
        if (*value == '"' || *value == '\\') {
            g_string_append_c(text, '\\');
        }
        g_string_append_c(text, *value);
    }
    g_string_append_c(text, '"');
}

bool digest_respond(Arena *arena, Blob challenge, Blob identifier, Blob password, Blob *response,
                    DigestHex *expected_proof, GError **error)
{
    DigestFields fields;
    if (!parse(arena, challenge, &fields, error) || !check_protection(fields.qop, error)) {
        return false;
    }
    if (fields.nonce == NULL) {
        return fail(error, ERROR_INVALID, "a DIGEST-MD5 challenge lacks its nonce");
    }
    g_autofree char *username = g_base64_encode(identifier.data, identifier.len);
    DigestHex cnonce = new_nonce();
    fields.username = username;
    fields.cnonce = cnonce.text;

    g_autoptr(GString) text = g_string_new("charset=utf-8,qop=auth,nc=" FIRST_COUNT);
    append_quoted(text, "username", fields.username);
    if (fields.realm != NULL) {
        append_quoted(text, "realm", fields.realm);
    }
    append_quoted(text, "nonce", fields.nonce);
    append_quoted(text, "cnonce", fields.cnonce);
    append_quoted(text, "digest-uri", DIGEST_URI);
    g_string_append_printf(text, ",response=%s", compute(&fields, password, "AUTHENTICATE").text);
    *response = blob_copy(arena, blob_of(text->str, text->len));
    *expected_proof = compute(&fields, password, "");
    return true;
}

bool digest_check_proof(Arena *arena, Blob proof, const DigestHex *expected, GError **error)
{
    DigestFields fields;
    if (!parse(arena, proof, &fields, NULL) || !matches(fields.rspauth, expected)) {
        return fail(error, ERROR_BAD_TOKEN, "the server did not prove that it knows the token");
    }
    return true;
}
