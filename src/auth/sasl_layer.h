/*
 * What a SASL login leaves behind: a level of protection and, above the lowest, a layer that signs
 * or encrypts the messages that follow. Messages are unwrapped in the order they were wrapped in.
 */
#pragma once

#include "proto/codec.h"

/* The values are the bits of RFC 4752. */
typedef enum {
    PROTECTION_NONE = 0,
    PROTECTION_AUTHENTICATION = 1, /* "auth" */
    PROTECTION_INTEGRITY = 2,      /* "auth-int" */
    PROTECTION_PRIVACY = 4,        /* "auth-conf" */
} SaslProtection;

enum {
    PROTECTION_LEVELS = 3,
    SASL_BUFFER_SIZE =
        65536, /* the wrapped message that we ask a peer not to exceed, as Java does */
    SASL_MIN_BUFFER_SIZE = 1024, /* a peer that asks for smaller ones is refused */
};

/* The levels that one side accepts, the preferred one first; the rest are PROTECTION_NONE. */
typedef struct {
    SaslProtection levels[PROTECTION_LEVELS];
} Protections;

/* Reads a list such as hadoop.rpc.protection. An empty one is "authentication". ERROR_CONFIG. */
bool protections_parse(const char *const *names, Protections *protections, GError **error);

/* Those whose levels are all PROTECTION_NONE count as "authentication", here and below. */
unsigned protections_bits(Protections protections);

/* The first of `own` that is among the peer's bits. Fails with ERROR_DENIED, and names both. */
SaslProtection protections_choose(Protections own, unsigned offered, GError **error);

typedef struct SaslLayer SaslLayer;

/* A mechanism puts this first in its own struct. Each function appends to `out`. */
struct SaslLayer {
    size_t max_plain; /* the most bytes to wrap at once, by what the peer asked for */
    bool (*wrap)(SaslLayer *layer, Blob plain, GByteArray *out, GError **error);
    /* Takes any size. Fails with ERROR_DENIED on what is forged, replayed or out of order. */
    bool (*unwrap)(SaslLayer *layer, Blob wrapped, GByteArray *out, GError **error);
    void (*release)(SaslLayer *layer);
};

/* NULL is allowed. */
void sasl_layer_free(SaslLayer *layer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SaslLayer, sasl_layer_free)
