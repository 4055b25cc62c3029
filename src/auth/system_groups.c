#include "auth/system_groups.h"

#include <errno.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>

enum {
    FIRST_RECORD_SIZE = 4096,
    MAX_RECORD_SIZE = 16 * 1024 * 1024, /* a group's record lists all of its members */
    MAX_GROUPS = 65536,                 /* the kernel's limit */
};

/* Whether a look-up that returned `status` should be tried again, in the buffer now enlarged. */
static bool retry_larger(int status, GString *buffer)
{
    if (status != ERANGE || buffer->len >= MAX_RECORD_SIZE) {
        return false;
    }
    g_string_set_size(buffer, 2 * buffer->len);
    return true;
}

static void add_group_name(GPtrArray *names, gid_t id, GString *buffer)
{
    struct group record;
    struct group *found = NULL;
    while (retry_larger(getgrgid_r(id, &record, buffer->str, buffer->len, &found), buffer)) {
    }
    if (found != NULL) {
        g_ptr_array_add(names, g_strdup(found->gr_name));
    }
}

static void add_groups(GPtrArray *names, const char *user, gid_t primary, GString *buffer)
{
    g_autofree gid_t *ids = g_new(gid_t, MAX_GROUPS);
    int count = MAX_GROUPS;
    getgrouplist(user, primary, ids, &count);
    add_group_name(names, primary, buffer);
    for (int i = 0; i < MIN(count, MAX_GROUPS); i++) {
        if (ids[i] != primary) {
            add_group_name(names, ids[i], buffer);
        }
    }
}

char **system_groups_of(const char *user)
{
    g_autoptr(GString) buffer = g_string_set_size(g_string_new(NULL), FIRST_RECORD_SIZE);
    struct passwd record;
    struct passwd *found = NULL;
    while (retry_larger(getpwnam_r(user, &record, buffer->str, buffer->len, &found), buffer)) {
    }
    GPtrArray *names = g_ptr_array_new();
    if (found != NULL) {
        add_groups(names, user, found->pw_gid, buffer);
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}
