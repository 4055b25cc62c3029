#include "nm/environment.h"

#include "core/hash.h"

#include <string.h>

typedef struct {
    char *name;
    GString *value;
    bool visited;
} Entry;

struct Environment {
    GPtrArray *entries;
    GHashTable *by_name;
};

static void entry_free(gpointer data)
{
    Entry *entry = data;
    g_free(entry->name);
    g_string_free(entry->value, TRUE);
    g_free(entry);
}

/* The value to change, which is empty if the variable is new. */
static GString *value_of(Environment *environment, const char *name)
{
    Entry *entry = g_hash_table_lookup(environment->by_name, name);
    if (entry == NULL) {
        entry = g_new(Entry, 1);
        *entry = (Entry){.name = g_strdup(name), .value = g_string_new(NULL)};
        g_ptr_array_add(environment->entries, entry);
        g_hash_table_insert(environment->by_name, entry->name, entry);
    }
    return entry->value;
}

/* Replaces each $NAME by the container's variable, or else by the daemon's. */
static char *substitute(const Environment *environment, const SiteEnvironment *site,
                        const char *text)
{
    GString *result = g_string_new(NULL);
    while (*text != '\0') {
        size_t length = *text == '$' ? variable_name_length(text + 1) : 0;
        if (length == 0) {
            g_string_append_c(result, *text);
        } else {
            g_autofree char *name = g_strndup(text + 1, length);
            const Entry *entry = g_hash_table_lookup(environment->by_name, name);
            const char *own = site_environment_withholds(site, name)
                                  ? NULL
                                  : g_environ_getenv(site->daemon, name);
            const char *value = entry != NULL ? entry->value->str : own;
            g_string_append(result, value != NULL ? value : "");
        }
        text += 1 + length;
    }
    return g_string_free(result, FALSE);
}

/* As in Hadoop, the operator's value is added to one that exists, like a directory to a PATH. */
static void impose(Environment *environment, const SiteEnvironment *site)
{
    for (char **variable = site->imposed; *variable != NULL; variable++) {
        g_auto(GStrv) sides = g_strsplit(*variable, "=", 2);
        g_autofree char *value = substitute(environment, site, sides[1]);
        const char *separator = environment_has(environment, sides[0]) ? ":" : "";
        g_string_append_printf(value_of(environment, sides[0]), "%s%s", separator, value);
    }
}

static void force_path(Environment *environment, const char *directories)
{
    if (directories[0] != '\0') {
        GString *path = value_of(environment, "PATH");
        g_string_prepend(path, path->len > 0 ? ":" : ":$PATH");
        g_string_prepend(path, directories);
    }
}

Environment *environment_new(const LaunchPlan *plan, const Conf *conf, const SiteEnvironment *site)
{
    Environment *environment = g_new(Environment, 1);
    environment->entries = g_ptr_array_new_with_free_func(entry_free);
    environment->by_name = string_table_new(NULL, NULL);
    for (size_t i = 0; i < plan->variable_count; i++) {
        g_string_assign(value_of(environment, plan->variables[i].name), plan->variables[i].value);
    }
    impose(environment, site);
    force_path(environment, conf_text(conf, SETTING_NM_FORCE_PATH));
    return environment;
}

void environment_free(Environment *environment)
{
    g_hash_table_unref(environment->by_name);
    g_ptr_array_unref(environment->entries);
    g_free(environment);
}

bool environment_has(const Environment *environment, const char *name)
{
    return g_hash_table_contains(environment->by_name, name);
}

/* A reader of a value, which the script puts between double quotes. */
typedef struct {
    const char *rest;
    bool unquoted; /* the value has closed those quotes itself */
} Scanner;

/* The next variable that is referred to, as $A, ${A...}, ${#A} or YARN's {{A}}; or NULL. */
static char *next_reference(Scanner *scanner)
{
    while (*scanner->rest != '\0') {
        char c = *scanner->rest++;
        if (c == '"') {
            scanner->unquoted = !scanner->unquoted;
        } else if (c == '\\' && *scanner->rest != '\0') {
            scanner->rest++;
        } else if (c == '\'' && scanner->unquoted) {
            scanner->rest += strcspn(scanner->rest, "'");
            scanner->rest += *scanner->rest == '\'';
        } else if (c == '$' || (c == '{' && *scanner->rest == '{')) {
            scanner->rest += *scanner->rest == '{';
            const char *name = scanner->rest + (*scanner->rest == '#');
            if (variable_name_length(name) > 0) {
                return g_strndup(name, variable_name_length(name));
            }
        }
    }
    return NULL;
}

/* It recurses at most once for each variable, so LAUNCH_MAX_VARIABLES bounds the depth. */
static void visit_entry(Environment *environment, Entry *entry, VariableFunc visit, void *data)
{
    if (entry == NULL || entry->visited) {
        return;
    }
    entry->visited = true;
    Scanner scanner = {.rest = entry->value->str};
    for (char *name; (name = next_reference(&scanner)) != NULL; g_free(name)) {
        visit_entry(environment, g_hash_table_lookup(environment->by_name, name), visit, data);
    }
    visit(entry->name, entry->value->str, data);
}

void environment_visit(Environment *environment, VariableFunc visit, void *data)
{
    for (guint i = 0; i < environment->entries->len; i++) {
        visit_entry(environment, environment->entries->pdata[i], visit, data);
    }
}
