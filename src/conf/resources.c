#include "conf/resources.h"

#include <inttypes.h>
#include <string.h>

const SettingRow RESOURCE_SETTINGS[RESOURCE_SETTING_COUNT] = {
    [RESOURCE_SETTING_UNITS] = {"units", TYPE_TEXT, "",
                                .help = "The unit in which the type is counted: p, n, u, m, k, M, "
                                        "G, T, P, Ki, Mi, Gi, Ti or Pi."},
    [RESOURCE_SETTING_TYPE] = {"type", TYPE_CHOICE, "COUNTABLE", .choices = "COUNTABLE",
                               .help = "The kind of the type. There is only one."},
    [RESOURCE_SETTING_MINIMUM] = {"minimum-allocation", TYPE_LONG, "-1", .min = -1,
                                  .help = "The smallest container's amount; -1 for 0, or for what "
                                          "`yarn.scheduler.*` says of memory and vcores."},
    [RESOURCE_SETTING_MAXIMUM] = {"maximum-allocation", TYPE_LONG, "-1", .min = -1, .refresh = true,
                                  .help = "The largest container's amount; -1 for no limit, or for "
                                          "what `yarn.scheduler.*` says of memory and vcores."},
    [RESOURCE_SETTING_INCREMENT] = {"increment-allocation", TYPE_TEXT, "", .refresh = true,
                                    .help = "Under the Fair Scheduler, amounts are rounded up to a "
                                            "multiple of it. It may have a unit."},
};

static Reading read_type_setting(const Reader *reader, const char *type, ResourceSetting setting)
{
    const SettingRow *row = &RESOURCE_SETTINGS[setting];
    g_autofree char *name = g_strconcat(RESOURCE_TYPE_PREFIX, type, ".", row->name, NULL);
    return reader_read(reader, row, name);
}

static bool check_type_name(const char *name, GError **error)
{
    if (strcmp(name, "memory") == 0) {
        return fail(error, ERROR_INVALID, "\"memory\" is reserved: that type is called memory-mb");
    }
    if (strlen(name) < sizeof(ResourceType) &&
        !g_regex_match_simple("^([A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?/)?[A-Za-z][\\w.-]*$", name,
                              G_REGEX_RAW, 0)) {
        return fail(
            error, ERROR_INVALID,
            "\"%s\" is not a type's name: that is a letter, then letters, digits and . _ -, "
            "with an optional DOMAIN/ in front",
            name);
    }
    return true;
}

/* Hadoop fixes the units of the types that it knows. NULL for any other type. */
static const char *fixed_unit(const char *name)
{
    static const char *const COUNTED[] = {"vcores", "yarn.io/gpu", "yarn.io/fpga", NULL};
    if (strcmp(name, "memory-mb") == 0) {
        return "Mi";
    }
    return g_strv_contains(COUNTED, name) ? "" : NULL;
}

static void declare_type(const Reader *reader, const Property *list, const char *name,
                         ResourceTypes *types)
{
    Reading units = read_type_setting(reader, name, RESOURCE_SETTING_UNITS);
    read_type_setting(reader, name, RESOURCE_SETTING_TYPE);
    const char *unit = units.value.text;
    const char *fixed = fixed_unit(name);
    int place = resource_types_find(types, name);
    int64_t ignored = 0;
    g_autoptr(GError) error = NULL;
    if (!resource_convert(0, unit, unit, &ignored, &error)) {
        reader_report(reader, FINDING_ERROR, units.property, "%s", error->message);
    } else if (fixed != NULL && units.property != NULL && strcmp(unit, fixed) != 0) {
        reader_report(reader, FINDING_ERROR, units.property, "the unit of %s is always \"%s\"",
                      name, fixed);
    } else if (place == RESOURCE_MEMORY || place == RESOURCE_VCORES) {
        reader_report(reader, FINDING_ADVICE, list, "%s need not be listed: every cluster has it",
                      name);
    } else if (!check_type_name(name, &error) || !resource_types_add(types, name, unit, &error)) {
        reader_report(reader, FINDING_ERROR, list, "%s", error->message);
    }
}

/* A type's own setting comes before yarn.scheduler.*, which is `general` for memory and vcores. */
static Reading read_limit(const Reader *reader, const char *type, ResourceSetting limit,
                          Reading general)
{
    Reading own = read_type_setting(reader, type, limit);
    Reading chosen = own.value.integer != -1 ? own : general;
    chosen.value.integer = MIN(chosen.value.integer, RESOURCE_MAX_AMOUNT);
    return chosen;
}

static void read_limits(const Reader *reader, int place, Reading least, Reading most,
                        Resources *resources)
{
    const char *type = resources->types.type[place].name;
    least = read_limit(reader, type, RESOURCE_SETTING_MINIMUM, least);
    most = read_limit(reader, type, RESOURCE_SETTING_MAXIMUM, most);
    resources->minimum.amount[place] = least.value.integer;
    resources->maximum.amount[place] = most.value.integer;
    if (place < RESOURCE_FIRST_CUSTOM && least.value.integer == 0 && !resources->allows_zero) {
        reader_report(reader, FINDING_ERROR, least.property,
                      "must be at least 1, except under the Fair Scheduler");
    } else if (least.value.integer > most.value.integer) {
        reader_report(reader, FINDING_ERROR, most.property != NULL ? most.property : least.property,
                      "the smallest container's %s, %" PRId64 ", is above the largest's, %" PRId64,
                      type, least.value.integer, most.value.integer);
    }
}

static void read_all_limits(const Reader *reader, const Reading *table, Resources *resources)
{
    read_limits(reader, RESOURCE_MEMORY, table[SETTING_MINIMUM_ALLOCATION_MB],
                table[SETTING_MAXIMUM_ALLOCATION_MB], resources);
    read_limits(reader, RESOURCE_VCORES, table[SETTING_MINIMUM_ALLOCATION_VCORES],
                table[SETTING_MAXIMUM_ALLOCATION_VCORES], resources);
    for (int place = RESOURCE_FIRST_CUSTOM; place < resources->types.count; place++) {
        read_limits(reader, place, (Reading){.value.integer = 0},
                    (Reading){.value.integer = RESOURCE_MAX_AMOUNT}, resources);
    }
}

static void read_node_amount(const Reader *reader, const Property *property, Resources *resources)
{
    const SettingRow row = {.type = TYPE_TEXT, .default_text = ""};
    const char *text = reader_parse(reader, &row, property).value.text;
    int place =
        resource_types_find(&resources->types, property->name + strlen(NODE_RESOURCE_PREFIX));
    if (place < 0) {
        reader_report(reader, FINDING_WARNING, property,
                      "the node offers none of this, because yarn.resource-types does not list it");
        return;
    }
    int64_t amount = 0;
    g_autoptr(GError) error = NULL;
    if (*text != '\0' &&
        !value_parse_amount(text, "", resources->types.type[place].unit, &amount, &error)) {
        reader_report(reader, FINDING_ERROR, property, "%s", error->message);
    } else if (amount > RESOURCE_MAX_AMOUNT) {
        reader_report(reader, FINDING_ERROR, property, "is above the most, %" PRId64,
                      RESOURCE_MAX_AMOUNT);
    } else if (amount > 0) {
        resources->node.amount[place] = amount;
    } else if (strpbrk(text, "123456789") != NULL) {
        reader_report(reader, FINDING_WARNING, property,
                      "%s is less than 1%s, and counts as not set: give a unit", text,
                      resources->types.type[place].unit);
    }
}

static void read_node(const Reader *reader, const Reading *table, Resources *resources)
{
    resources->node =
        resource_of(MIN(table[SETTING_NM_MEMORY_MB].value.integer, RESOURCE_MAX_AMOUNT),
                    table[SETTING_NM_VCORES].value.integer);
    g_autoptr(GPtrArray) all = properties_list(reader->properties);
    for (guint i = 0; i < all->len; i++) {
        const Property *property = all->pdata[i];
        if (g_str_has_prefix(property->name, NODE_RESOURCE_PREFIX)) {
            read_node_amount(reader, property, resources);
        }
    }
    if (!table[SETTING_NM_DETECT_HARDWARE].value.flag) {
        const Resource hadoop_default = resource_of(8192, 8);
        for (int place = 0; place < RESOURCE_FIRST_CUSTOM; place++) {
            if (resources->node.amount[place] == -1) {
                resources->node.amount[place] = hadoop_default.amount[place];
            }
        }
    }
}

Resources resources_read(const Reader *reader, const Reading *table, Role roles)
{
    Resources resources = {
        .types = resource_types_standard(),
        .allows_zero = strcmp(table[SETTING_SCHEDULER_CLASS].value.text, FAIR_CLASS) == 0,
    };
    const Reading *list = &table[SETTING_RESOURCE_TYPES];
    for (const char *const *name = list->value.list; *name != NULL; name++) {
        declare_type(reader, list->property, *name, &resources.types);
    }
    g_autoptr(Findings) unheard = findings_new();
    const Reader quiet = {reader->properties, reader->arena, unheard};
    read_all_limits(roles & ROLE_RESOURCEMANAGER ? reader : &quiet, table, &resources);
    read_node(roles & ROLE_NODEMANAGER ? reader : &quiet, table, &resources);
    return resources;
}
