/*
 * Delegation tokens as bytes: their identifiers, the keys that sign them, and Hadoop's URL form of
 * a token. Results lie in `arena`. What cannot be read fails with ERROR_BAD_TOKEN.
 */
#pragma once

#include "auth/keys.h"

#define RM_TOKEN_KIND "RM_DELEGATION_TOKEN"

enum {
    DELEGATION_MAX_BYTES = 8192, /* of an identifier */
};

/* The end of the year 9999. */
#define DELEGATION_LAST_TIME INT64_C(253402300799999)

/* A time that a peer has stated, brought into the range from 0 to that. */
int64_t delegation_time(int64_t stated);

/* Such a time for a message, in ISO 8601. */
typedef struct {
    char text[sizeof "9999-12-31T23:59:59Z"];
} TimeText;

TimeText delegation_time_text(int64_t time);

/* What a delegation token says. Each name is set, if only to "". */
typedef struct {
    const char *owner;     /* a whole principal, or the name that a proxy user gave */
    const char *renewer;   /* a short name; with none, the token cannot be renewed */
    const char *real_user; /* the proxy user's principal, if one asked for it */
    int64_t issue_time;
    int64_t max_time;
    int32_t number;
    int32_t key_id;
} DelegationClaims;

/* The message has only the fields that Hadoop would set, so both sign the same bytes. */
Pb__DelegationTokenId *delegation_claims_to_proto(Arena *arena, const DelegationClaims *claims);

/* YARN's own kinds have a message as their identifier, and all others Hadoop's older layout. */
bool delegation_read(Arena *arena, const char *kind, Blob identifier, DelegationClaims *claims,
                     GError **error);

/* Hadoop's DelegationKey. */
typedef struct {
    int32_t id;
    int64_t expiry_time;
    Blob secret;
} DelegationKey;

/* Its numbers are not negative. */
GBytes *delegation_key_encode(const DelegationKey *key);

/* The secret stays in `bytes`. */
bool delegation_key_decode(Blob bytes, DelegationKey *key, GError **error);

Pb__Token *token_copy(Arena *arena, const Pb__Token *token);
char *token_to_text(Arena *arena, const Pb__Token *token);
Pb__Token *token_from_text(Arena *arena, const char *text, GError **error);
