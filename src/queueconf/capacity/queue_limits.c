#include "queueconf/capacity/queue_limits.h"

#include "core/hash.h"
#include "queueconf/capacity/shares.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_USER_WEIGHTS = 10000, /* that one queue sets */
};

static const char *usual_type_name(const char *name)
{
    static const char *const SHORT_NAMES[][2] = {
        {"memory", "memory-mb"}, {"gpu", "yarn.io/gpu"}, {"fpga", "yarn.io/fpga"}};
    for (size_t i = 0; i < G_N_ELEMENTS(SHORT_NAMES); i++) {
        if (strcmp(name, SHORT_NAMES[i][0]) == 0) {
            return SHORT_NAMES[i][1];
        }
    }
    return name;
}

/* In this one setting M and G are binary, count only for memory, and "memory" alone is in bytes. */
static bool parse_largest_amount(const char *const *pair, const ResourceTypes *types,
                                 Resource *largest, GError **error)
{
    if (pair[0] == NULL || pair[1] == NULL || pair[2] != NULL) {
        return fail(error, ERROR_INVALID, "is not of the form TYPE=AMOUNT,TYPE=AMOUNT");
    }
    int place = resource_types_find(types, usual_type_name(pair[0]));
    if (place < 0) {
        return fail(error, ERROR_INVALID, "yarn.resource-types does not list \"%.80s\"", pair[0]);
    }
    g_autofree char *digits = g_strndup(pair[1], strspn(pair[1], "0123456789"));
    const char *suffix = pair[1] + strlen(digits);
    suffix += strspn(suffix, " ");
    int64_t *amount = &largest->amount[place];
    if (strlen(suffix) > 1 || strchr("MmGg", *suffix) == NULL ||
        !g_ascii_string_to_signed(digits, 10, 0, INT64_MAX, amount, NULL)) {
        return fail(error, ERROR_INVALID, "\"%.80s\" is not a whole number, alone or with M or G",
                    pair[1]);
    }
    const char *unit = g_ascii_toupper(*suffix) == 'G' ? "Gi" : "Mi";
    if (*suffix == '\0' && strcmp(pair[0], "memory") == 0) {
        unit = "";
    }
    return place != RESOURCE_MEMORY || resource_convert(*amount, unit, "Mi", amount, error);
}

static void hold_to_cluster(const Draft *draft, const Property *property, int place)
{
    const Conf *conf = draft->pass->source->conf;
    int64_t most = conf_maximum_allocation(conf).amount[place];
    int64_t amount = draft->spec->largest_container.amount[place];
    const char *type = conf_resource_types(conf)->type[place].name;
    if (amount > most) {
        draft_report(draft, FINDING_ERROR, property,
                     "%" PRId64 " %s is more than the cluster's largest container has, %" PRId64,
                     amount, type, most);
    } else if (amount < MAX(conf_minimum_allocation(conf).amount[place], 1)) {
        draft_report(draft, place < RESOURCE_FIRST_CUSTOM ? FINDING_WARNING : FINDING_ADVICE,
                     property, "a container here may have only %" PRId64 " %s", amount, type);
    }
}

static void read_largest_vector(const Draft *draft, Reading reading)
{
    const ResourceTypes *types = conf_resource_types(draft->pass->source->conf);
    Arena *arena = draft->pass->reader.arena;
    Resource largest = {0};
    for (const char *const *item = value_split(reading.value.text, ",", arena); *item != NULL;
         item++) {
        g_autoptr(GError) error = NULL;
        if (!parse_largest_amount(value_split(*item, "=", arena), types, &largest, &error)) {
            draft_report(draft, FINDING_ERROR, reading.property, "%s", error->message);
            return;
        }
    }
    draft->spec->largest_container = largest;
    for (int place = 0; place < types->count; place++) {
        hold_to_cluster(draft, reading.property, place);
    }
}

static void read_largest_of(const Draft *draft, QueueSetting setting, int place)
{
    Reading reading = draft_read(draft, setting);
    if (reading.value.integer != -1) {
        draft->spec->largest_container.amount[place] = MAX(reading.value.integer, 0);
        hold_to_cluster(draft, reading.property, place);
    }
}

static void read_largest_container(const Draft *draft)
{
    draft->spec->largest_container = draft->parent != NULL
                                         ? draft->parent->largest_container
                                         : conf_maximum_allocation(draft->pass->source->conf);
    Reading vector = draft_read(draft, QUEUE_SETTING_LARGEST);
    if (*vector.value.text != '\0') {
        read_largest_vector(draft, vector);
    } else {
        read_largest_of(draft, QUEUE_SETTING_LARGEST_MB, RESOURCE_MEMORY);
        read_largest_of(draft, QUEUE_SETTING_LARGEST_VCORES, RESOURCE_VCORES);
    }
}

static void read_lifetimes(const Draft *draft)
{
    QueueSpec *spec = draft->spec;
    const QueueSpec *parent = draft->parent;
    int64_t most = draft_read(draft, QUEUE_SETTING_MAX_LIFETIME).value.integer;
    Reading usual = draft_read(draft, QUEUE_SETTING_DEFAULT_LIFETIME);
    int64_t seconds = usual.value.integer;
    if (parent != NULL && most < 0) {
        most = parent->max_lifetime_s;
    }
    spec->has_default_lifetime = seconds >= 0;
    if (parent != NULL && seconds < 0 && parent->has_default_lifetime) {
        spec->has_default_lifetime = true;
        seconds = MIN(parent->default_lifetime_s, most);
    }
    if (parent != NULL && most > 0 && seconds > most) {
        draft_report(draft, FINDING_ERROR, usual.property,
                     "%" PRId64
                     " seconds is more than the queue's maximum-application-lifetime, %" PRId64,
                     seconds, most);
    } else if (!spec->is_leaf && seconds > 0 && most <= 0) {
        draft_report(draft, FINDING_ADVICE, usual.property,
                     "only a queue with a maximum-application-lifetime inherits this");
    }
    spec->max_lifetime_s = most;
    spec->default_lifetime_s = seconds > 0 || parent == NULL ? seconds : most;
}

static void add_user_weight(QueueSpec *spec, GHashTable *seen, const char *user, double weight)
{
    if (g_hash_table_add(seen, (char *)user)) {
        UserWeight entry = {g_strdup(user), weight};
        g_array_append_val(spec->user_weights, entry);
    }
}

static void add_own_user_weights(const Draft *draft, const GArray *mentions, GHashTable *seen)
{
    for (guint i = 0; mentions != NULL && i < mentions->len; i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i);
        pass_use(draft->pass, mention->property);
        Reading reading = reader_parse(
            &draft->pass->reader, &QUEUE_SETTINGS[QUEUE_SETTING_USER_WEIGHT], mention->property);
        if (draft->spec->user_weights->len == MAX_USER_WEIGHTS) {
            draft_report(draft, FINDING_ERROR, mention->property,
                         "a queue has weights for at most %d users", MAX_USER_WEIGHTS);
            return;
        }
        add_user_weight(draft->spec, seen, mention->name, reading.value.real);
    }
}

static void read_user_weights(const Draft *draft)
{
    QueueSpec *spec = draft->spec;
    g_autoptr(GHashTable) seen = string_table_new(NULL, NULL);
    /* Hadoop takes no weights from a template. */
    g_autofree char *prefix = g_strconcat(CAPACITY_PREFIX, spec->path, ".", NULL);
    add_own_user_weights(draft, g_hash_table_lookup(draft->pass->source->weights, prefix), seen);
    GArray *inherited = draft->parent != NULL ? draft->parent->user_weights : NULL;
    if (inherited != NULL && spec->user_weights->len == 0) {
        g_array_unref(spec->user_weights);
        spec->user_weights = g_array_ref(inherited);
        return;
    }
    for (guint i = 0; inherited != NULL && i < inherited->len; i++) {
        const UserWeight *entry = &g_array_index(inherited, UserWeight, i);
        add_user_weight(spec, seen, entry->user, entry->weight);
    }
}

/* No weight may promise one user more than the whole queue. */
static void check_user_weights(const Draft *draft, const QueueSpec *leaf, const Property *percent)
{
    for (guint i = 0; i < leaf->user_weights->len; i++) {
        const UserWeight *entry = &g_array_index(leaf->user_weights, UserWeight, i);
        if ((float)entry->weight > 100.0F / (float)leaf->min_user_percent) {
            g_autofree char *name =
                g_strconcat(leaf->setting_prefix, "user-settings.", entry->user, ".weight", NULL);
            const Property *own = properties_find(draft->pass->reader.properties, name);
            draft_report(draft, FINDING_ERROR, own != NULL ? own : percent,
                         "the weight of %.200s, %g, is more than 100 divided by the "
                         "minimum-user-limit-percent of %s, %g",
                         entry->user, entry->weight, leaf->path, leaf->min_user_percent);
            return;
        }
    }
}

static int32_t read_max_apps(const Draft *from)
{
    const Conf *conf = from->pass->source->conf;
    int64_t own = draft_read(from, QUEUE_SETTING_MAX_APPS).value.integer;
    int64_t each = conf_int(conf, SETTING_MAX_APPS_PER_QUEUE);
    if (own >= 0) {
        return (int32_t)own;
    }
    if (each > 0 && share_kind(queue_spec_find_share(from->spec, "")) != PORTION_ABSOLUTE) {
        return (int32_t)CLAMP(conf_int(conf, SETTING_MAX_APPS), 0, each);
    }
    return -1;
}

void limits_read_for_leaf(const Draft *from, QueueSpec *leaf)
{
    Reading percent = draft_read(from, QUEUE_SETTING_MIN_USER_PERCENT);
    Reading factor = draft_read(from, QUEUE_SETTING_USER_LIMIT_FACTOR);
    bool unlimited =
        factor.value.real == -1 || (factor.property == NULL && from->made_by == CREATE_FLEXIBLE);
    leaf->min_user_percent = draft_clamp(from, percent, 0, 100);
    leaf->user_limit_factor = unlimited ? -1 : draft_clamp(from, factor, 0, FLT_MAX);
    leaf->max_apps = read_max_apps(from);
    check_user_weights(from, leaf, percent.property);
}

void limits_read(const Draft *draft)
{
    QueueSpec *spec = draft->spec;
    int64_t parallel = draft_read(draft, QUEUE_SETTING_PARALLEL_APPS).value.integer;
    spec->max_parallel_apps = (int32_t)MAX(parallel, 0);
    read_largest_container(draft);
    read_lifetimes(draft);
    read_user_weights(draft);
    if (spec->is_leaf && (draft->parent == NULL || !draft->parent->reservable)) {
        limits_read_for_leaf(draft, spec);
    }
}
