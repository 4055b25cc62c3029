#include "auth/digest_fields.h"

#include "auth/digest_md5.h"

#include <string.h>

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
        {"rspauth", &fields->rspauth},   {"cipher", &fields->cipher},
        {"maxbuf", &fields->maxbuf},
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

bool digest_fields_parse(Arena *arena, Blob message, DigestFields *fields, GError **error)
{
    if (message.len == 0 || message.len > DIGEST_MD5_MAX_MESSAGE ||
        memchr(message.data, '\0', message.len) != NULL) {
        return fail(error, ERROR_INVALID, "a DIGEST-MD5 message must be text of 1 to %d bytes",
                    DIGEST_MD5_MAX_MESSAGE);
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

bool digest_fields_lists(const char *value, const char *word)
{
    g_auto(GStrv) words = g_strsplit_set(value != NULL ? value : "", "," SPACES, -1);
    return g_strv_contains((const char *const *)words, word);
}

void digest_fields_append(GString *text, const char *name, const char *value)
{
    if (value == NULL) {
        return;
    }
    g_string_append_printf(text, ",%s=\"", name);
    for (; *value != '\0'; value++) {
        if (*value == '"' || *value == '\\') {
            g_string_append_c(text, '\\');
        }
        g_string_append_c(text, *value);
    }
    g_string_append_c(text, '"');
}
