#include "conf/disclosure.h"

#include "core/hash.h"

#include <string.h>

/* Hadoop shows these, though they hold passwords and their digests. */
#define ZOOKEEPER_SECRETS "(zk|zookeeper).*[.-](auth|acl)$"

/* The daemon's own, which stay hidden though the site's list leaves them out. */
#define OTHER_SECRETS "^(ssl\\.|env\\.HADOOP_).*password$|^env\\.HADOOP_TOKEN"

struct Disclosure {
    Conf *conf;
    const Properties *properties;
    GPtrArray *listed;       /* of Property */
    GPtrArray *patterns;     /* of GRegex */
    GHashTable *ingredients; /* the names of the variables that secrets are made of */
    char *expanded;          /* of the last one that was asked for */
};

static bool add_pattern(Disclosure *disclosure, const char *text, GError **error)
{
    GRegex *pattern = g_regex_new(text, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    if (pattern == NULL) {
        return fail(error, ERROR_CONFIG, "item %u of %s is not a regular expression",
                    disclosure->patterns->len + 1, setting_name(SETTING_SENSITIVE_KEYS));
    }
    g_ptr_array_add(disclosure->patterns, pattern);
    return true;
}

static bool read_patterns(Disclosure *disclosure, GError **error)
{
    const char *const *texts = conf_list(disclosure->conf, SETTING_SENSITIVE_KEYS);
    for (; *texts != NULL; texts++) {
        if (!add_pattern(disclosure, *texts, error)) {
            return false;
        }
    }
    return add_pattern(disclosure, ZOOKEEPER_SECRETS "|" OTHER_SECRETS, error);
}

static bool is_sensitive(const Disclosure *disclosure, const char *name)
{
    for (guint i = 0; i < disclosure->patterns->len; i++) {
        if (g_regex_match(disclosure->patterns->pdata[i], name, 0, NULL)) {
            return true;
        }
    }
    return false;
}

/* What has a default, such as ${user.name} in the path of a key, is nobody's secret. */
static void note_ingredients(Disclosure *disclosure, const Property *property)
{
    if (strstr(property->text, "${") == NULL || !is_sensitive(disclosure, property->name)) {
        return;
    }
    g_autoptr(GPtrArray) variables = g_ptr_array_new_with_free_func(g_free);
    g_free(properties_trace(disclosure->properties, property->text, variables, NULL));
    for (guint i = 0; i < variables->len; i++) {
        const char *name = variables->pdata[i];
        if (properties_find(properties_base(disclosure->properties), name) == NULL) {
            g_hash_table_add(disclosure->ingredients, g_strdup(name));
        }
    }
}

static void list_defaults(Disclosure *disclosure, Role role)
{
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const SettingRow *row = setting_row(setting);
        const Property *property = properties_find(disclosure->properties, row->name);
        if (row->roles & role && !row->in_scheduler_file && property->origin.file == NULL &&
            property->text[0] != '\0') {
            g_ptr_array_add(disclosure->listed, (Property *)property);
        }
    }
}

Disclosure *disclosure_new(Conf *conf, Role role, GError **error)
{
    g_autoptr(Disclosure) disclosure = g_new(Disclosure, 1);
    *disclosure = (Disclosure){
        .conf = conf_ref(conf),
        .properties = conf_site_properties(conf),
        .listed = properties_list(conf_site_properties(conf)),
        .patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
        .ingredients = string_table_new(g_free, NULL),
    };
    if (!read_patterns(disclosure, error)) {
        return NULL;
    }
    for (guint i = 0; i < disclosure->listed->len; i++) {
        note_ingredients(disclosure, disclosure->listed->pdata[i]);
    }
    list_defaults(disclosure, role);
    return g_steal_pointer(&disclosure);
}

void disclosure_free(Disclosure *disclosure)
{
    g_free(disclosure->expanded);
    g_hash_table_unref(disclosure->ingredients);
    g_ptr_array_unref(disclosure->patterns);
    g_ptr_array_unref(disclosure->listed);
    conf_unref(disclosure->conf);
    g_free(disclosure);
}

size_t disclosure_count(const Disclosure *disclosure)
{
    return disclosure->listed->len;
}

bool disclosure_find(const Disclosure *disclosure, const char *name, size_t *index)
{
    const Property *property = properties_find(disclosure->properties, setting_current_name(name));
    guint place = 0;
    bool is_listed = g_ptr_array_find(disclosure->listed, property, &place);
    *index = place;
    return is_listed;
}

static bool names_a_secret(const Disclosure *disclosure, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        if (g_hash_table_contains(disclosure->ingredients, names->pdata[i]) ||
            is_sensitive(disclosure, names->pdata[i])) {
            return true;
        }
    }
    return false;
}

Disclosed disclosure_at(Disclosure *disclosure, size_t index)
{
    const Property *property = disclosure->listed->pdata[index];
    const char *path = property->origin.file;
    const char *slash = path != NULL ? strrchr(path, '/') : NULL;
    Disclosed disclosed = {
        .name = property->name,
        .file = slash != NULL ? slash + 1 : path,
        .is_final = properties_is_final(disclosure->properties, property->name),
    };
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup(property->name));
    g_free(disclosure->expanded);
    disclosure->expanded = properties_trace(disclosure->properties, property->text, names, NULL);
    if (!names_a_secret(disclosure, names)) {
        disclosed.text = property->text;
        disclosed.expanded = disclosure->expanded != NULL ? disclosure->expanded : property->text;
    }
    return disclosed;
}
