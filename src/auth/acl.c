#include "auth/acl.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *start;
    const char *end;
} Span;

static bool is_apart_from_spaces(Span span, const char *name)
{
    while (span.start < span.end && g_ascii_isspace(*span.start)) {
        span.start++;
    }
    while (span.start < span.end && g_ascii_isspace(span.end[-1])) {
        span.end--;
    }
    size_t length = span.end - span.start;
    return length > 0 && strncmp(span.start, name, length) == 0 && name[length] == '\0';
}

/* Hadoop splits a list at line ends as well as at commas. */
static bool lists(Span list, const char *name)
{
    const char *start = list.start;
    for (const char *at = start; at <= list.end; at++) {
        if (at == list.end || *at == ',' || *at == '\n') {
            if (is_apart_from_spaces((Span){start, at}, name)) {
                return true;
            }
            start = at + 1;
        }
    }
    return false;
}

bool acl_allows(const char *acl, const char *user, const char *const *groups)
{
    if (acl == NULL) {
        return false;
    }
    Span user_list = {acl, strchrnul(acl, ' ')};
    Span group_list = {user_list.end, strchr(user_list.end, '\0')};
    if (is_apart_from_spaces(user_list, "*") || is_apart_from_spaces(group_list, "*") ||
        lists(user_list, user)) {
        return true;
    }
    for (; *groups != NULL; groups++) {
        if (lists(group_list, *groups)) {
            return true;
        }
    }
    return false;
}
