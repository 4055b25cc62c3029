#include "conf/settings.h"

#include <string.h>

/* A row's own `.roles` comes after its file's, and is meant to win. */
#pragma GCC diagnostic ignored "-Woverride-init"

static const SettingRow ROWS[SETTING_COUNT] = {
#define SETTING(id, name_, type_, default_, ...)  \
    [SETTING_##id] = {.name = (name_),            \
                      .type = TYPE_##type_,       \
                      .default_text = (default_), \
                      AREA,                       \
                      .help = __VA_ARGS__},
#define AREA .roles = ROLE_ALL
#include "conf/settings/aggregated.def"
#include "conf/settings/common.def"
#include "conf/settings/filesystem.def"
#include "conf/settings/kerberos.def"
#include "conf/settings/rpc.def"
#include "conf/settings/web.def"
#undef AREA
#define AREA .roles = ROLE_NODEMANAGER
#include "conf/settings/health.def"
#include "conf/settings/isolation.def"
#include "conf/settings/log_upload.def"
#include "conf/settings/nodemanager.def"
#include "conf/settings/services.def"
#include "conf/settings/users.def"
#undef AREA
#define AREA .roles = ROLE_RESOURCEMANAGER
#include "conf/settings/ha.def"
#include "conf/settings/labels.def"
#include "conf/settings/monitoring.def"
#include "conf/settings/proxy.def"
#include "conf/settings/resourcemanager.def"
#include "conf/settings/store.def"
#include "conf/settings/tokens.def"
#undef AREA
#define AREA .roles = ROLE_RESOURCEMANAGER, .refresh = true, .in_scheduler_file = true
#include "conf/settings/scheduler.def"
#undef AREA
#define AREA .roles = ROLE_RESOURCEMANAGER, .refresh = true, .fair_only = true
#include "conf/settings/fair.def"
#undef AREA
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

const SettingRow *setting_find(const char *name)
{
    for (const SettingRow *row = ROWS; row < ROWS + SETTING_COUNT; row++) {
        if (strcmp(row->name, name) == 0) {
            return row;
        }
    }
    return NULL;
}
