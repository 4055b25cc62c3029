#include "queueconf/capacity/settings.h"

const SettingRow QUEUE_SETTINGS[QUEUE_SETTING_COUNT] = {
#define SETTING(id, name_, type_, default_, ...)        \
    [QUEUE_SETTING_##id] = {.name = (name_),            \
                            .type = TYPE_##type_,       \
                            .default_text = (default_), \
                            .refresh = true,            \
                            .help = __VA_ARGS__},
#include "queueconf/capacity/settings.def"
#undef SETTING
};

const char *const TEMPLATE_INFIXES[TEMPLATE_COUNT] = {
    [TEMPLATE_MANAGED] = MANAGED_TEMPLATE,
    [TEMPLATE_FLEXIBLE] = FLEXIBLE_TEMPLATE,
    [TEMPLATE_FLEXIBLE_PARENT] = FLEXIBLE_PARENT_TEMPLATE,
    [TEMPLATE_FLEXIBLE_LEAF] = FLEXIBLE_LEAF_TEMPLATE,
};
