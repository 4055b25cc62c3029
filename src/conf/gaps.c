#include "conf/gaps.h"

#include "conf/settings.h"

const Gap GAPS[] = {
#define STOP(roles, name, harmless, consequence) \
    {name, harmless, FINDING_ERROR, ROLE_##roles, consequence},
#define WARN(roles, name, harmless, consequence) \
    {name, harmless, FINDING_WARNING, ROLE_##roles, consequence},
#include "conf/settings/gaps.def"
#undef STOP
#undef WARN
    {0},
};

static void check_gap(const Reader *reader, const Gap *gap)
{
    const SettingRow list = {.type = TYPE_LIST, .default_text = ""};
    const SettingRow harmless = {.type = TYPE_CHOICE, .choices = gap->harmless};
    Reading reading = reader_read(reader, &list, gap->name);
    for (const char *const *item = reading.value.list; *item != NULL; item++) {
        Value ignored;
        if (!value_parse(&harmless, *item, reader->arena, &ignored, NULL)) {
            reader_report(reader, gap->severity, reading.property,
                          "\"%.200s\" is not supported: %s", *item, gap->consequence);
        }
    }
}

void gaps_check(const Reader *reader, Role roles)
{
    for (const Gap *gap = GAPS; gap->name != NULL; gap++) {
        if (gap->roles & roles) {
            check_gap(reader, gap);
        }
    }
}
