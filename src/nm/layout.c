#include "nm/layout.h"

#include <limits.h>
#include <string.h>

bool layout_check_user(const char *user, GError **error)
{
    bool usable = user[0] != '\0' && strlen(user) <= NAME_MAX && strpbrk(user, "/,") == NULL &&
                  strcmp(user, ".") != 0 && strcmp(user, "..") != 0;
    return usable ||
           fail(error, ERROR_INVALID, "The user \"%.255s\" cannot name a directory", user);
}

char *layout_user(const char *user)
{
    return g_strdup_printf(LAYOUT_USERS "/%s", user);
}

char *layout_app(const char *user, AppId app)
{
    return g_strdup_printf(LAYOUT_USERS "/%s/" LAYOUT_APPS "/%s", user, app_id_text(app).text);
}

char *layout_container(const char *user, ContainerId container)
{
    g_autofree char *app = layout_app(user, container.attempt.app);
    return g_build_filename(app, container_id_text(container).text, NULL);
}

char *layout_cache(Sharing sharing, const char *user, AppId app)
{
    if (sharing == SHARED_BY_ALL) {
        return g_strdup(LAYOUT_CACHE);
    }
    g_autofree char *owner = sharing == SHARED_BY_USER ? layout_user(user) : layout_app(user, app);
    return g_build_filename(owner, LAYOUT_CACHE, NULL);
}

char *layout_record(ContainerId container)
{
    return g_strconcat(LAYOUT_PRIVATE "/", container_id_text(container).text, LAYOUT_RECORD_SUFFIX,
                       NULL);
}

char *layout_logs(ContainerId container)
{
    return g_build_filename(app_id_text(container.attempt.app).text,
                            container_id_text(container).text, NULL);
}
