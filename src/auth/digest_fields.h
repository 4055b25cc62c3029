/* The text of DIGEST-MD5's messages: NAME=VALUE directives, with commas between them. */
#pragma once

#include "proto/codec.h"

/* The directives that matter; any may be NULL. */
typedef struct {
    const char *username;
    const char *realm;
    const char *nonce;
    const char *cnonce;
    const char *nonce_count;
    const char *qop;
    const char *cipher;
    const char *maxbuf;
    const char *uri;
    const char *response;
    const char *rspauth;
} DigestFields;

/* The values lie in `arena`. Fails with ERROR_INVALID. */
bool digest_fields_parse(Arena *arena, Blob message, DigestFields *fields, GError **error);

/* Whether a value that is a list has this word. A NULL one has none. */
bool digest_fields_lists(const char *value, const char *word);

/* Appends a comma and a quoted directive, unless `value` is NULL. */
void digest_fields_append(GString *text, const char *name, const char *value);
