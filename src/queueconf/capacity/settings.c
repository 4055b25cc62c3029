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
