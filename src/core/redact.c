#include "core/redact.h"

#include <glib.h>
#include <string.h>

#define STARS "***"
#define PASSWORD "//[^/:@\\s]*:\\K[^/\\s]+(?=@)"
#define TOKEN "[?&](?:token|delegation)=\\K[\\w%-]+"

/* Gives ":PASSWORD@", or NULL. */
static char *password_of(const char *url)
{
    const char *start = url != NULL ? strstr(url, "//") : NULL;
    if (start == NULL) {
        return NULL;
    }
    g_autofree char *authority = g_strndup(start + 2, strcspn(start + 2, "/"));
    const char *colon = strchr(authority, ':');
    const char *at = colon != NULL ? strrchr(colon, '@') : NULL;
    return at != NULL ? g_strndup(colon, (size_t)(at + 1 - colon)) : NULL;
}

char *redact(const char *text, const char *url)
{
    g_autoptr(GString) copy = g_string_new(text);
    g_autofree char *password = password_of(url);
    if (password != NULL) {
        g_string_replace(copy, password, ":" STARS "@", 0);
    }
    g_autoptr(GRegex) secrets = g_regex_new(PASSWORD "|" TOKEN, G_REGEX_RAW, 0, NULL);
    char *result = g_regex_replace_literal(secrets, copy->str, -1, 0, STARS, 0, NULL);
    return result != NULL ? result : g_strdup(STARS);
}
