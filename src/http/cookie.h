/*
 * Hadoop's cookie hadoop.auth, which spares a caller from logging in again:
 *
 *     u=USER&p=PRINCIPAL&t=TYPE[&i=IDLE]&e=END&s=base64(HMAC-SHA256 of all before "&s=")
 *
 * No I/O and no clock. Every result lies in the arena.
 */
#pragma once

#include "core/arena.h"
#include "core/error.h"

#include <stdint.h>

#define AUTH_COOKIE "hadoop.auth"

enum {
    COOKIE_NEVER = -1,
    COOKIE_MAX_BYTES = 4096,
};

typedef struct {
    const char *user;
    const char *principal;
    const char *type;  /* "simple" or "kerberos", perhaps with "-dt" */
    int64_t idle_time; /* at which it lapses unless it is used; in milliseconds, or COOKIE_NEVER */
    int64_t end_time;
} CookieClaims;

/* The key that Hadoop makes of a secret file: it reads it as UTF-8, and mends what is not. */
GBytes *cookie_key_of(const char *bytes, size_t size);

/* NULL if a name has a character that the cookie cannot carry. */
const char *cookie_sign(GBytes *key, const CookieClaims *claims, Arena *arena);

/* `value` may be in quotes. Fails with ERROR_DENIED, and a message that has nothing secret. */
bool cookie_verify(GBytes *key, const char *value, int64_t now, Arena *arena, CookieClaims *claims,
                   GError **error);

/* The first value of the cookie `name` in the header Cookie, which may be NULL; or NULL. */
const char *cookie_find(const char *header, const char *name, Arena *arena);
