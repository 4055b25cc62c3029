#include "auth/sasl_gssapi.h"

#include <string.h>

/* An offer, and the start of a choice: a byte of levels, and three of the buffer's size. */
enum {
    TERMS_SIZE = 4
};

static bool put_terms(KerberosContext *context, unsigned levels, Arena *arena, Blob *wrapped,
                      GError **error)
{
    uint32_t size = levels != PROTECTION_AUTHENTICATION ? SASL_BUFFER_SIZE : 0;
    uint32_t terms = GUINT32_TO_BE(levels << 24 | size);
    return kerberos_context_wrap(context, blob_of(&terms, TERMS_SIZE), false, arena, wrapped,
                                 error);
}

static bool read_terms(Protections own, Blob message, GssapiTerms *terms, GError **error)
{
    if (message.len < TERMS_SIZE) {
        return fail(error, ERROR_INVALID, "the peer's terms of protection are cut short");
    }
    const uint8_t *bytes = message.data;
    size_t size = (size_t)bytes[1] << 16 | (size_t)bytes[2] << 8 | bytes[3];
    *terms = (GssapiTerms){protections_choose(own, bytes[0], error), MIN(size, SASL_BUFFER_SIZE)};
    if (terms->protection > PROTECTION_AUTHENTICATION && size < SASL_MIN_BUFFER_SIZE) {
        return fail(error, ERROR_LIMIT, "the peer's buffer has %zu bytes, and needs at least %d",
                    size, SASL_MIN_BUFFER_SIZE);
    }
    return terms->protection != PROTECTION_NONE;
}

bool sasl_gssapi_read_offer(Protections own, Blob message, GssapiTerms *terms, GError **error)
{
    if (message.len > TERMS_SIZE) {
        return fail(error, ERROR_INVALID, "the server's terms of protection are too long");
    }
    return read_terms(own, message, terms, error);
}

bool sasl_gssapi_read_choice(Protections own, Blob message, const char *peer, GssapiTerms *terms,
                             GError **error)
{
    if (!read_terms(own, message, terms, error)) {
        return false;
    }
    if (message.data[0] != terms->protection) {
        return fail(error, ERROR_INVALID, "the client chose more than one level of protection");
    }
    size_t length = message.len - TERMS_SIZE;
    if (length > 0 &&
        (length != strlen(peer) || memcmp(message.data + TERMS_SIZE, peer, length) != 0)) {
        return fail(error, ERROR_DENIED, "%s asks to be taken for another principal", peer);
    }
    return true;
}

bool sasl_gssapi_offer(KerberosContext *context, Protections own, Arena *arena, Blob *offer,
                       GError **error)
{
    return put_terms(context, protections_bits(own), arena, offer, error);
}

bool sasl_gssapi_choose(KerberosContext *context, Protections own, Arena *arena, Blob offer,
                        Blob *choice, GssapiTerms *terms, GError **error)
{
    Blob message;
    return kerberos_context_unwrap(context, offer, false, arena, &message, error) &&
           sasl_gssapi_read_offer(own, message, terms, error) &&
           put_terms(context, terms->protection, arena, choice, error);
}

bool sasl_gssapi_accept(KerberosContext *context, Protections own, Arena *arena, Blob choice,
                        GssapiTerms *terms, GError **error)
{
    Blob message;
    return kerberos_context_unwrap(context, choice, false, arena, &message, error) &&
           sasl_gssapi_read_choice(own, message, kerberos_context_peer(context), terms, error);
}

typedef struct {
    SaslLayer visible;
    KerberosContext *context;
    bool encrypts;
} GssapiLayer;

typedef bool (*Transform)(KerberosContext *context, Blob from, bool encrypts, Arena *arena,
                          Blob *to, GError **error);

static bool append(Transform transform, SaslLayer *visible, Blob from, GByteArray *out,
                   GError **error)
{
    const GssapiLayer *layer = (GssapiLayer *)visible;
    g_autoptr(Arena) arena = arena_new();
    Blob to;
    if (!transform(layer->context, from, layer->encrypts, arena, &to, error)) {
        return false;
    }
    g_byte_array_append(out, to.data, to.len);
    return true;
}

static bool wrap(SaslLayer *layer, Blob plain, GByteArray *out, GError **error)
{
    return append(kerberos_context_wrap, layer, plain, out, error);
}

static bool unwrap(SaslLayer *layer, Blob wrapped, GByteArray *out, GError **error)
{
    return append(kerberos_context_unwrap, layer, wrapped, out, error);
}

static void release(SaslLayer *layer)
{
    kerberos_context_free(((GssapiLayer *)layer)->context);
    g_free(layer);
}

SaslLayer *sasl_gssapi_new_layer(KerberosContext *context, GssapiTerms terms)
{
    if (terms.protection == PROTECTION_AUTHENTICATION) {
        kerberos_context_free(context);
        return NULL;
    }
    bool encrypts = terms.protection == PROTECTION_PRIVACY;
    size_t max_plain = kerberos_context_wrap_limit(context, encrypts, terms.peer_buffer);
    GssapiLayer *layer = g_new(GssapiLayer, 1);
    *layer = (GssapiLayer){{MAX(max_plain, 1), wrap, unwrap, release}, context, encrypts};
    return &layer->visible;
}
