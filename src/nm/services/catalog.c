#include "nm/services/catalog.h"

#include "nm/site_environment.h"

#include <string.h>

#define SHUFFLE_NAME "mapreduce_shuffle"
#define SHUFFLE_CLASS "org.apache.hadoop.mapred.ShuffleHandler"
#define TIMELINE_NAME "timeline_collector"

/* The value of yarn.nodemanager.aux-services.NAME.PART, trimmed; "" if it has none. */
static char *part_of(const Conf *conf, const char *name, const char *part)
{
    g_autofree char *setting = g_strconcat(SERVICE_PREFIX, name, ".", part, NULL);
    char *value = conf_lookup(conf, setting);
    return value != NULL ? g_strstrip(value) : g_strdup("");
}

static bool add(GStrv *names, const char *name)
{
    if (!g_strv_contains((const char *const *)*names, name)) {
        size_t count = g_strv_length(*names);
        *names = g_renew(char *, *names, count + 2);
        (*names)[count] = g_strdup(name);
        (*names)[count + 1] = NULL;
    }
    return true;
}

static bool place(Catalog *catalog, const Conf *conf, const char *name, GError **error)
{
    if (name[variable_name_length(name)] != '\0') {
        return fail(error, ERROR_CONFIG,
                    "\"%.200s\" is not a service's name, which has only letters, digits and _, and "
                    "no digit first, as " SHUFFLE_NAME " does",
                    name);
    }
    if (strcmp(name, TIMELINE_NAME) == 0) {
        return add(&catalog->skipped, name);
    }
    g_autofree char *class = part_of(conf, name, "class");
    g_autofree char *class_path = part_of(conf, name, "classpath");
    g_autofree char *remote_path = part_of(conf, name, "remote-classpath");
    if (remote_path[0] != '\0') {
        return fail(error, ERROR_CONFIG,
                    "Weft does not download " SERVICE_PREFIX "%s.remote-classpath: put the jars on "
                    "the node, and name them in " SERVICE_PREFIX "%s.classpath",
                    name, name);
    }
    bool is_shuffle =
        class[0] != '\0' ? strcmp(class, SHUFFLE_CLASS) == 0 : strcmp(name, SHUFFLE_NAME) == 0;
    if (is_shuffle && class_path[0] == '\0') {
        return add(&catalog->native, name);
    }
    if (!is_shuffle && class[0] == '\0') {
        return fail(error, ERROR_CONFIG, "%s needs its class in " SERVICE_PREFIX "%s.class", name,
                    name);
    }
    return add(&catalog->hosted, name);
}

Catalog *catalog_read(const Conf *conf, GError **error)
{
    g_autoptr(Catalog) catalog = g_new(Catalog, 1);
    *catalog = (Catalog){g_new0(char *, 1), g_new0(char *, 1), g_new0(char *, 1)};
    for (const char *const *name = conf_list(conf, SETTING_NM_SERVICES); *name != NULL; name++) {
        if (!place(catalog, conf, *name, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&catalog);
}

void catalog_free(Catalog *catalog)
{
    g_strfreev(catalog->native);
    g_strfreev(catalog->hosted);
    g_strfreev(catalog->skipped);
    g_free(catalog);
}

void catalog_check(const Conf *conf, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Catalog) catalog = catalog_read(conf, &error);
    if (catalog == NULL) {
        conf_report(conf, SETTING_NM_SERVICES, findings, FINDING_ERROR, "%s", error->message);
        return;
    }
    for (char **name = catalog->skipped; *name != NULL; name++) {
        conf_report(conf, SETTING_NM_SERVICES, findings, FINDING_WARNING, CATALOG_WHY_SKIPPED,
                    *name);
    }
}
