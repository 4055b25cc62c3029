#include "conf/settings.h"

#include <string.h>

/* A row's own `.roles` comes after its file's, and is meant to win. */
#pragma GCC diagnostic ignored "-Woverride-init"

static const SettingRow ROWS[SETTING_COUNT] = {
#define SETTING(id, name_, type_, default_, ...)  \
    [SETTING_##id] = {.name = (name_),            \
                      .type = TYPE_##type_,       \
                      .default_text = (default_), \
                      .roles = ROLES,             \
                      .help = __VA_ARGS__},
#define ROLES ROLE_ALL
#include "conf/settings/common.def"
#undef ROLES
#define ROLES ROLE_NODEMANAGER
#include "conf/settings/nodemanager.def"
#undef ROLES
#define ROLES ROLE_RESOURCEMANAGER
#include "conf/settings/resourcemanager.def"
#undef ROLES
#undef SETTING
};

const SettingRow *setting_row(Setting setting)
{
    g_assert(setting < SETTING_COUNT);
    return &ROWS[setting];
}

const char *setting_name(Setting setting)
{
    return setting_row(setting)->name;
}

const char *setting_current_name(const char *name)
{
    for (const SettingRow *row = ROWS; row < ROWS + SETTING_COUNT; row++) {
        if (row->old_name != NULL && strcmp(row->old_name, name) == 0) {
            return row->name;
        }
    }
    return name;
}
