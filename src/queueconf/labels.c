#include "queueconf/labels.h"

#include "conf/reader.h"
#include "core/hash.h"
#include "sched/labels/catalogue.h"

#include <string.h>

static bool check_names(const char *const *names, GError **error)
{
    if (g_strv_length((char **)names) > LABEL_MAX_COUNT) {
        return fail(error, ERROR_CONFIG, "more than %d labels", LABEL_MAX_COUNT);
    }
    while (*names != NULL && label_check_name(*names, error)) {
        names++;
    }
    return *names == NULL;
}

static void read_set(const Conf *conf, const Reader *reader, Setting setting, GHashTable *set)
{
    g_autoptr(GError) error = NULL;
    const char *const *names = conf_list(conf, setting);
    if (!check_names(names, &error)) {
        reader_report(reader, FINDING_ERROR, conf_property(conf, setting), "%s", error->message);
        return;
    }
    for (; *names != NULL; names++) {
        g_hash_table_add(set, g_strdup(*names));
    }
}

/* Whether no tag, merge or member has the name yet. */
static bool check_free(const LabelPlan *plan, const char *name, GError **error)
{
    const LabelMerge *other = g_hash_table_lookup(plan->merges_by_member, name);
    if (other != NULL) {
        return fail(error, ERROR_CONFIG, "%s is in the merge %s already", name, other->name);
    }
    if (label_plan_find_merge(plan, name) != NULL) {
        return fail(error, ERROR_CONFIG, "%s is a merge itself; list its members instead", name);
    }
    return !g_hash_table_contains(plan->tags, name) ||
           fail(error, ERROR_CONFIG, "%s is a tag already, in %s", name,
                setting_name(SETTING_LABEL_TAGS));
}

static bool add_merge(LabelPlan *plan, const char *name, const char *const *members, GError **error)
{
    if (!label_check_name(name, error) || !check_names(members, error) ||
        !check_free(plan, name, error)) {
        return false;
    }
    if (*members == NULL) {
        return fail(error, ERROR_CONFIG, "names no label");
    }
    if (g_strv_contains(members, name)) {
        return fail(error, ERROR_CONFIG, "a merge needs a name that none of its members has");
    }
    if (plan->merges->len == LABEL_MAX_COUNT) {
        return fail(error, ERROR_CONFIG, "more than %d merges", LABEL_MAX_COUNT);
    }
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    for (; *members != NULL; members++) {
        if (!check_free(plan, *members, error)) {
            return false;
        }
        if (!g_ptr_array_find_with_equal_func(distinct, *members, g_str_equal, NULL)) {
            g_ptr_array_add(distinct, (char *)*members);
        }
    }
    g_ptr_array_add(distinct, NULL);
    label_plan_add_merge(plan, name, (const char *const *)distinct->pdata);
    return true;
}

static void read_merges(const Reader *reader, LabelPlan *plan)
{
    static const SettingRow MEMBERS = {.type = TYPE_LIST, .default_text = ""};
    g_autoptr(GPtrArray) all = properties_list(reader->properties);
    for (guint i = 0; i < all->len; i++) {
        const Property *property = all->pdata[i];
        g_autoptr(GError) error = NULL;
        if (g_str_has_prefix(property->name, LABEL_MERGE_PREFIX) &&
            !add_merge(plan, property->name + strlen(LABEL_MERGE_PREFIX),
                       reader_parse(reader, &MEMBERS, property).value.list, &error)) {
            reader_report(reader, FINDING_ERROR, property, "%s", error->message);
        }
    }
}

static LabelMode mode_of(const Conf *conf)
{
    if (!conf_bool(conf, SETTING_LABELS_ENABLED)) {
        return LABELS_OFF;
    }
    return conf_is_fair(conf) && !conf_bool(conf, SETTING_FAIR_LABELS_ENABLED) ? LABELS_IGNORED
                                                                               : LABELS_ON;
}

static void report_idle_settings(const Conf *conf, const Reader *reader, const LabelPlan *plan)
{
    const Property *idle = conf_property(conf, SETTING_LABEL_TAGS);
    if (plan->merges->len > 0) {
        const LabelMerge *first = plan->merges->pdata[0];
        idle = properties_find(reader->properties,
                               arena_printf(reader->arena, LABEL_MERGE_PREFIX "%s", first->name));
    } else if (idle == NULL && conf_bool(conf, SETTING_FAIR_LABELS_ENABLED)) {
        idle = conf_property(conf, SETTING_FAIR_LABELS_ENABLED);
    }
    if (idle != NULL && plan->mode != LABELS_ON) {
        reader_report(reader, FINDING_WARNING, idle, "has no effect until %s is true",
                      setting_name(plan->mode == LABELS_OFF ? SETTING_LABELS_ENABLED
                                                            : SETTING_FAIR_LABELS_ENABLED));
    }
}

void label_settings_read(const Conf *conf, Findings *findings, LabelPlan *plan)
{
    g_autoptr(Arena) arena = arena_new();
    const Reader reader = {conf_scheduler_properties(conf), arena, findings};
    plan->mode = mode_of(conf);
    if (plan->mode != LABELS_OFF &&
        g_str_equal(conf_text(conf, SETTING_LABEL_CONFIGURATION), "delegated-centralized")) {
        reader_report(&reader, FINDING_ERROR, conf_property(conf, SETTING_LABEL_CONFIGURATION),
                      "delegated-centralized needs a Java class, which Weft cannot run");
    }
    read_set(conf, &reader, SETTING_LABEL_TAGS, plan->tags);
    read_set(conf, &reader, SETTING_LABELS_ENFORCED, plan->enforced);
    read_merges(&reader, plan);
    report_idle_settings(conf, &reader, plan);
}

bool label_has_own_partition(const LabelPlan *plan, const char *name)
{
    return !g_hash_table_contains(plan->tags, name) &&
           !g_hash_table_contains(plan->merges_by_member, name);
}

static const char *const *labels_of(const QueueSpec *spec)
{
    return (const char *const *)spec->accessible_labels;
}

bool queue_labels_allow(const QueueSpec *spec, const char *partition)
{
    return g_strv_contains(labels_of(spec), "*") || g_strv_contains(labels_of(spec), partition);
}

/* The first partition that `inner` may use and `outer` may not, or NULL. */
static const char *first_outside(const QueueSpec *inner, const QueueSpec *outer,
                                 const LabelPlan *plan)
{
    if (g_strv_contains(labels_of(outer), "*")) {
        return NULL;
    }
    g_autoptr(GHashTable) allowed = string_table_new(NULL, NULL);
    for (const char *const *label = labels_of(outer); *label != NULL; label++) {
        g_hash_table_add(allowed, (char *)*label);
    }
    const char *const *label = labels_of(inner);
    while (*label != NULL &&
           (g_hash_table_contains(allowed, *label) || !label_has_own_partition(plan, *label))) {
        label++;
    }
    return *label;
}

bool queue_labels_set_access(QueueSpec *spec, const QueueSpec *parent, const LabelPlan *plan,
                             const char *const *written, GError **error)
{
    static const char *const ALL[] = {"*", NULL};
    if (parent == NULL || written == NULL) {
        spec->accessible_labels = g_strdupv((char **)(parent == NULL ? ALL : labels_of(parent)));
        return true;
    }
    bool is_all = g_strv_contains(written, "*");
    bool too_many = !is_all && g_strv_length((char **)written) > LABEL_MAX_COUNT;
    spec->accessible_labels = g_strdupv((char **)(is_all || too_many ? ALL : written));
    if (too_many) {
        return fail(error, ERROR_CONFIG, "more than %d labels", LABEL_MAX_COUNT);
    }
    const char *extra = first_outside(spec, parent, plan);
    return extra == NULL ||
           fail(error, ERROR_CONFIG, "\"%.200s\" is not among the labels of the parent, %s", extra,
                parent->path);
}

static bool check_wanted(const QueueSpec *spec, const LabelPlan *plan, const char *name,
                         GError **error)
{
    const LabelMerge *merge = g_hash_table_lookup(plan->merges_by_member, name);
    if (merge != NULL) {
        return queue_labels_allow(spec, merge->name) ||
               fail(error, ERROR_CONFIG,
                    "the default label \"%s\" is merged into %s, which is not among the accessible "
                    "labels of %s",
                    name, merge->name, spec->path);
    }
    return g_hash_table_contains(plan->tags, name) || g_str_equal(name, DEFAULT_PARTITION_NAME) ||
           queue_labels_allow(spec, name) ||
           fail(error, ERROR_CONFIG,
                "the default label \"%s\" is not among the accessible labels of %s", name,
                spec->path);
}

bool queue_labels_set_default(QueueSpec *spec, const QueueSpec *parent, const LabelPlan *plan,
                              const char *written, GError **error)
{
    bool inherits = written == NULL && parent != NULL && first_outside(parent, spec, plan) == NULL;
    spec->default_label = g_strdup(inherits ? parent->default_label : written);
    if (spec->default_label == NULL || *spec->default_label == '\0') {
        return true;
    }
    g_autoptr(Expression) expression = expression_parse(spec->default_label, error);
    if (expression == NULL) {
        g_clear_pointer(&spec->default_label, g_free); /* or each child would report it again */
        return false;
    }
    const char *const *name = expression_wanted_names(expression);
    while (spec->is_leaf && *name != NULL && check_wanted(spec, plan, *name, error)) {
        name++;
    }
    return !spec->is_leaf || *name == NULL;
}
