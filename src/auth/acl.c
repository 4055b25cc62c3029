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

static bool lists_proxy(Span list, const char *real_user)
{
    g_autofree char *mark = real_user != NULL ? g_strconcat("~", real_user, NULL) : NULL;
    return mark != NULL && lists(list, mark);
}

bool acl_allows(const char *acl, AclSubject who)
{
    if (acl == NULL) {
        return false;
    }
    Span user_list = {acl, strchrnul(acl, ' ')};
    Span group_list = {user_list.end, strchr(user_list.end, '\0')};
    if (is_apart_from_spaces(user_list, "*") || is_apart_from_spaces(group_list, "*") ||
        lists(user_list, who.user) || lists_proxy(user_list, who.real_user)) {
        return true;
    }
    for (const char *const *group = who.groups; *group != NULL; group++) {
        if (lists(group_list, *group)) {
            return true;
        }
    }
    return false;
}
