#include "conf/unread.h"

#include "conf/gaps.h"
#include "conf/health_scripts.h"
#include "conf/resources.h"
#include "conf/spelling.h"

#include <string.h>

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
    while (*prefixes != NULL && !g_str_has_prefix(name, *prefixes)) {
        prefixes++;
    }
    return *prefixes != NULL;
}

/* The same files serve HDFS, MapReduce, Hadoop's clients, and the operator's own variables. */
static bool is_for_a_yarn_daemon(const char *name)
{
    static const char *const OURS[] = {"yarn.", "weft.", NULL};
    static const char *const OTHERS[] = {"yarn.app.",     "yarn.application.classpath",
                                         "yarn.client.",  "yarn.log.dir",
                                         "yarn.service.", NULL};
    return has_any_prefix(name, OURS) && !has_any_prefix(name, OTHERS);
}

/* Every name that is read, but for those of queues. */
static GPtrArray *known_names(const ResourceTypes *types)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        g_ptr_array_add(names, g_strdup(setting_name(setting)));
    }
    for (const Gap *gap = GAPS; gap->name != NULL; gap++) {
        g_ptr_array_add(names, g_strdup(gap->name));
    }
    for (int place = 0; place < types->count; place++) {
        for (int row = 0; row < RESOURCE_SETTING_COUNT; row++) {
            g_ptr_array_add(names, g_strconcat(RESOURCE_TYPE_PREFIX, types->type[place].name, ".",
                                               RESOURCE_SETTINGS[row].name, NULL));
        }
    }
    return names;
}

/* Whether the name is right but for the start that every name of the Capacity Scheduler has. */
static bool misspells_capacity_prefix(const char *name)
{
    for (size_t length = strlen(CAPACITY_PREFIX) - 2; length <= strlen(CAPACITY_PREFIX) + 2;
         length++) {
        g_autofree char *start = g_strndup(name, length);
        Spelling spelling = {.typed = start};
        spelling_offer(&spelling, CAPACITY_PREFIX);
        if (spelling.nearest != NULL) {
            return true;
        }
    }
    return false;
}

static bool belongs_in_scheduler_file(const char *name)
{
    const SettingRow *row = setting_find(name);
    return row != NULL && row->in_scheduler_file;
}

static void report_property(const Reader *reader, const Property *property, const GPtrArray *known)
{
    Spelling spelling = {.typed = property->name};
    if (g_ptr_array_find_with_equal_func((GPtrArray *)known, property->name, g_str_equal, NULL)) {
        spelling.nearest = property->name; /* the usual case, at a fraction of the cost */
    }
    for (guint i = 0; spelling.nearest != property->name && i < known->len; i++) {
        spelling_offer(&spelling, known->pdata[i]);
    }
    if (g_strcmp0(spelling.nearest, property->name) == 0) {
        if (properties_find(reader->properties, property->name) != property &&
            !belongs_in_scheduler_file(property->name)) {
            reader_report(reader, FINDING_WARNING, property,
                          "has no effect in this file: move it to yarn-site.xml");
        }
    } else if (spelling.nearest != NULL) {
        reader_report(reader, FINDING_WARNING, property, "no such setting; did you mean %s?",
                      spelling.nearest);
    } else if (misspells_capacity_prefix(property->name)) {
        reader_report(reader, FINDING_WARNING, property,
                      "no such setting; did you mean it to begin with " CAPACITY_PREFIX "?");
    } else if (is_for_a_yarn_daemon(property->name)) {
        reader_report(reader, FINDING_ADVICE, property, "Weft ignores this setting");
    }
}

static bool describes_a_log_format(const char *name)
{
    return g_str_has_prefix(name, LOG_FORMAT_PREFIX "file-controller.") ||
           (g_str_has_prefix(name, LOG_FORMAT_PREFIX) &&
            strstr(name, LOG_FORMAT_DIRECTORY) != NULL);
}

void unread_report(const Reader *reader, const Properties *scheduler, const ResourceTypes *types,
                   const Managers *managers)
{
    static const char *const READ_ELSEWHERE[] = {FAIR_MASTER_PREEMPTION_PREFIX,
                                                 CAPACITY_PREFIX,
                                                 NODE_RESOURCE_PREFIX,
                                                 NODE_VARIABLE_PREFIX,
                                                 LABEL_MERGE_PREFIX,
                                                 RM_PROXY_USER_PREFIX,
                                                 SERVICE_PREFIX,
                                                 NULL};
    g_autoptr(GPtrArray) known = known_names(types);
    managers_list_names(managers, known);
    health_scripts_list_names(reader, known);
    g_autoptr(GPtrArray) all = properties_list(scheduler);
    for (guint i = 0; i < all->len; i++) {
        const Property *property = all->pdata[i];
        if (!has_any_prefix(property->name, READ_ELSEWHERE) &&
            !describes_a_log_format(property->name)) {
            report_property(reader, property, known);
        }
    }
}
