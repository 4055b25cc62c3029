/*
 * The end of SASL's GSSAPI mechanism (RFC 4752): over an established Kerberos context the server
 * offers levels of protection, and the client chooses one. What is returned lies in `arena`.
 */
#pragma once

#include "auth/kerberos.h"
#include "auth/sasl_layer.h"

#define SASL_GSSAPI_MECHANISM "GSSAPI"

typedef struct {
    SaslProtection protection;
    size_t peer_buffer;
} GssapiTerms;

bool sasl_gssapi_offer(KerberosContext *context, Protections own, Arena *arena, Blob *offer,
                       GError **error);

bool sasl_gssapi_choose(KerberosContext *context, Protections own, Arena *arena, Blob offer,
                        Blob *choice, GssapiTerms *terms, GError **error);

/* Refuses a client that asks to act as another than its own principal. */
bool sasl_gssapi_accept(KerberosContext *context, Protections own, Arena *arena, Blob choice,
                        GssapiTerms *terms, GError **error);

/* What those two make of a message once it is unwrapped. `peer` is the client's principal. */
bool sasl_gssapi_read_offer(Protections own, Blob message, GssapiTerms *terms, GError **error);
bool sasl_gssapi_read_choice(Protections own, Blob message, const char *peer, GssapiTerms *terms,
                             GError **error);

/* Takes over `context`. At PROTECTION_AUTHENTICATION it frees that, and is NULL. */
SaslLayer *sasl_gssapi_new_layer(KerberosContext *context, GssapiTerms terms);
