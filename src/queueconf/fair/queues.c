#include "queueconf/fair/queues.h"

#include "core/alarm.h"
#include "queueconf/labels.h"
#include "queueconf/names.h"

#include <math.h>
#include <string.h>

enum {
    IDLE_LIFETIME_MS = 10 * 1000, /* of a queue that is made on demand */
};

/* A spec while it is filled in. */
typedef struct {
    const Allocations *allocations;
    const QueueSpec *parent; /* NULL for the root */
    QueueSpec *spec;
    const Field *fields;
    Findings *findings; /* NULL for a queue that is made on demand */
} Build;

/* The queue's own field, or else the file's default; and its name, for reasons. */
static const Field *choose_field(const Build *build, Element own, Element fallback, char **setting)
{
    if (build->fields[own].given) {
        *setting = g_strconcat(FAIR_ELEMENTS[own].name, " of queue ", build->spec->path, NULL);
        return &build->fields[own];
    }
    *setting = g_strdup(FAIR_ELEMENTS[fallback].name);
    return &build->allocations->defaults[fallback];
}

static QueueOrder order_of(const Allocations *allocations, const Field *fields)
{
    const char *policy = fields[ELEMENT_POLICY].given
                             ? fields[ELEMENT_POLICY].value.text
                             : allocations->defaults[ELEMENT_DEFAULT_POLICY].value.text;
    if (strcmp(policy, "drf") == 0 || g_str_has_suffix(policy, ".DominantResourceFairnessPolicy")) {
        return ORDER_DRF;
    }
    return strcmp(policy, "fifo") == 0 || g_str_has_suffix(policy, ".FifoPolicy") ? ORDER_FIFO
                                                                                  : ORDER_FAIR;
}

static bool check_order(const QueueSpec *parent, const QueueSpec *spec, GError **error)
{
    const QueueSpec *misfit = parent->order == ORDER_FIFO ? parent : spec;
    if (misfit->order == ORDER_FIFO && !misfit->is_leaf) {
        return fail(error, ERROR_INVALID,
                    "the schedulingPolicy of the parent %s is fifo, which is for a leaf",
                    misfit->path);
    }
    return spec->order != ORDER_DRF || parent->order == ORDER_DRF ||
           fail(error, ERROR_INVALID, "the schedulingPolicy of %s is drf, but that of %s is not",
                spec->path, parent->path);
}

static void set_maximum(FairQueueSpec *fair, const Field *field)
{
    if (field->amounts != NULL) {
        memcpy(fair->maximum, field->amounts->of, sizeof fair->maximum);
    }
}

static void fill_amounts(const Build *build)
{
    const Conf *conf = build->allocations->conf;
    const ResourceTypes *types = conf_resource_types(conf);
    QueueSpec *spec = build->spec;
    const Amounts *minimum = build->fields[ELEMENT_MINIMUM].amounts;
    const Amounts *largest = build->fields[ELEMENT_LARGEST].amounts;
    if (minimum != NULL) {
        spec->fair->minimum = fair_amounts_resource(minimum, types);
    }
    set_maximum(spec->fair, choose_field(build, ELEMENT_MAXIMUM, ELEMENT_DEFAULT_MAXIMUM,
                                         &spec->fair->maximum_setting));
    const Resource in_cluster = conf_maximum_allocation(conf);
    if (largest != NULL) {
        const Resource own = fair_amounts_resource(largest, types);
        spec->largest_container = resource_min(&own, &in_cluster);
    } else {
        spec->largest_container =
            build->parent != NULL ? build->parent->largest_container : in_cluster;
    }
}

static void fill_limits(const Build *build)
{
    FairQueueSpec *fair = build->spec->fair;
    int64_t apps = choose_field(build, ELEMENT_RUNNING_APPS, ELEMENT_DEFAULT_RUNNING_APPS,
                                &fair->running_apps_setting)
                       ->value.integer;
    double masters = choose_field(build, ELEMENT_MASTER_SHARE, ELEMENT_DEFAULT_MASTER_SHARE,
                                  &fair->master_share_setting)
                         ->value.real;
    build->spec->max_parallel_apps = (int32_t)MAX(apps, 0);
    fair->master_share = masters == -1 ? -1 : CLAMP(masters, 0, 1);
    fair->weight = fmax(build->fields[ELEMENT_WEIGHT].value.real, 0);
}

static int64_t timeout_of(const Field *seconds, int64_t inherited_ms)
{
    return seconds->given ? MAX(seconds->value.integer, 0) * 1000 : inherited_ms;
}

/* What the root inherits. */
static FairQueueSpec preemption_defaults(const Field *defaults)
{
    int64_t old_ms = timeout_of(&defaults[ELEMENT_OLD_FAIR_SHARE_TIMEOUT], TIME_NEVER);
    return (FairQueueSpec){
        .min_share_timeout_ms =
            timeout_of(&defaults[ELEMENT_DEFAULT_MIN_SHARE_TIMEOUT], TIME_NEVER),
        .fair_share_timeout_ms = timeout_of(&defaults[ELEMENT_DEFAULT_FAIR_SHARE_TIMEOUT], old_ms),
        .fair_share_threshold = defaults[ELEMENT_DEFAULT_THRESHOLD].value.real,
    };
}

static bool spares_masters(const Conf *conf, const char *path)
{
    g_autofree char *name = g_strconcat(FAIR_MASTER_PREEMPTION_PREFIX, path, NULL);
    g_autofree char *own = conf_lookup(conf, name);
    return own != NULL ? g_ascii_strcasecmp(g_strstrip(own), "false") == 0
                       : !conf_bool(conf, SETTING_FAIR_MASTER_PREEMPTION);
}

/* A child cannot lift its parent's protection, so the highest one is what to change. */
static char *protection_of(const Build *build)
{
    if (build->parent != NULL && build->parent->preemption_disabled) {
        return g_strdup(build->parent->protection_setting);
    }
    if (g_ascii_strcasecmp(build->fields[ELEMENT_PREEMPTABLE].value.text, "true") != 0) {
        return g_strconcat("allowPreemptionFrom of queue ", build->spec->path, NULL);
    }
    return build->spec->reservable ? g_strconcat("reservation of queue ", build->spec->path, NULL)
                                   : NULL;
}

static void fill_preemption(const Build *build)
{
    const Field *fields = build->fields;
    const QueueSpec *parent = build->parent;
    const FairQueueSpec above =
        parent != NULL ? *parent->fair : preemption_defaults(build->allocations->defaults);
    FairQueueSpec *fair = build->spec->fair;
    fair->min_share_timeout_ms =
        timeout_of(&fields[ELEMENT_MIN_SHARE_TIMEOUT], above.min_share_timeout_ms);
    fair->fair_share_timeout_ms =
        timeout_of(&fields[ELEMENT_FAIR_SHARE_TIMEOUT], above.fair_share_timeout_ms);
    double threshold = fields[ELEMENT_THRESHOLD].given ? fields[ELEMENT_THRESHOLD].value.real
                                                       : above.fair_share_threshold;
    fair->fair_share_threshold = CLAMP(threshold, 0, 1);
    fair->spares_masters = spares_masters(build->allocations->conf, build->spec->path);
    build->spec->protection_setting = protection_of(build);
    build->spec->preemption_disabled = build->spec->protection_setting != NULL;
}

static char *acl_of(const Build *build, Element element)
{
    if (build->fields[element].given) {
        return g_strdup(build->fields[element].value.text);
    }
    return g_strdup(build->parent == NULL ? "*" : " ");
}

static void report(const Build *build, Severity severity, Element element, const char *cause)
{
    if (build->findings != NULL && build->fields[element].given) {
        findings_add(build->findings, severity, build->fields[element].origin, "<%s>: %s",
                     FAIR_ELEMENTS[element].name, cause);
    }
}

static void fill_labels(const Build *build)
{
    const LabelPlan *plan = build->allocations->label_plan;
    if (plan->mode != LABELS_ON) {
        const char *cause = plan->mode == LABELS_OFF
                                ? "has no effect until yarn.node-labels.enabled is true"
                                : "has no effect until weft.fair.node-labels.enabled is true";
        report(build, FINDING_WARNING, ELEMENT_LABELS, cause);
        report(build, FINDING_WARNING, ELEMENT_DEFAULT_LABEL, cause);
        return;
    }
    const Field *access = &build->fields[ELEMENT_LABELS];
    const Field *expression = &build->fields[ELEMENT_DEFAULT_LABEL];
    g_autoptr(GError) error = NULL;
    if (!queue_labels_set_access(build->spec, build->parent, plan,
                                 access->given ? access->value.list : NULL, &error)) {
        report(build, FINDING_ERROR, ELEMENT_LABELS, error->message);
    } else if (!queue_labels_set_default(build->spec, build->parent, plan,
                                         expression->given ? expression->value.text : NULL,
                                         &error)) {
        report(build, FINDING_ERROR, expression->given ? ELEMENT_DEFAULT_LABEL : ELEMENT_LABELS,
               error->message);
    }
}

static QueueSpec *make_spec(const Allocations *allocations, const QueueSpec *parent,
                            const Declared *declared, Findings *findings)
{
    QueueSpec *spec = queue_spec_new(parent, declared->name);
    const Build build = {allocations, parent, spec, declared->fields, findings};
    queue_spec_add_fair(spec);
    spec->is_leaf = !declared->is_parent;
    spec->creates = spec->is_leaf ? CREATE_NOTHING : CREATE_FLEXIBLE;
    spec->reservable = declared->reservable && parent != NULL;
    spec->order = order_of(allocations, declared->fields);
    spec->submit_acl = acl_of(&build, ELEMENT_SUBMIT_ACL);
    spec->admin_acl = acl_of(&build, ELEMENT_ADMIN_ACL);
    fill_amounts(&build);
    fill_limits(&build);
    fill_preemption(&build);
    fill_labels(&build);
    return spec;
}

static void advise(const Declared *declared, const QueueSpec *spec, Findings *findings)
{
    const Field *fields = declared->fields;
    const Amounts *maximum = fields[ELEMENT_MAXIMUM].amounts;
    for (int place = 0; maximum != NULL && !maximum->is_percent && place < RESOURCE_MAX_TYPES;
         place++) {
        if (maximum->of[place].value < (double)spec->fair->minimum.amount[place]) {
            findings_add(findings, FINDING_WARNING, fields[ELEMENT_MAXIMUM].origin,
                         "<maxResources>: is less than the minResources of %s, which count instead",
                         spec->path);
        }
    }
    if (fields[ELEMENT_WEIGHT].value.real < 0) {
        findings_add(findings, FINDING_WARNING, fields[ELEMENT_WEIGHT].origin,
                     "<weight>: is negative, and counts as 0");
    }
    if (spec->is_leaf && fields[ELEMENT_CHILD_MAXIMUM].given) {
        findings_add(findings, FINDING_WARNING, fields[ELEMENT_CHILD_MAXIMUM].origin,
                     "<maxChildResources>: has no effect on the leaf %s; give it type=\"parent\"",
                     spec->path);
    }
}

static void add_children(const Allocations *allocations, const Declared *declared, QueueSpec *spec,
                         Findings *findings)
{
    advise(declared, spec, findings);
    for (const Declared *child = declared->first_child; child != NULL; child = child->next) {
        g_autoptr(QueueSpec) made = make_spec(allocations, spec, child, findings);
        g_autoptr(GError) error = NULL;
        if (check_order(spec, made, &error)) {
            add_children(allocations, child, made, findings);
            g_ptr_array_add(spec->children, g_steal_pointer(&made));
        } else {
            findings_add(findings, FINDING_WARNING, child->origin,
                         "<queue>: %s is left out, because %s", child->path, error->message);
        }
    }
}

QueueSpec *fair_queues_build(const Allocations *allocations, Findings *findings)
{
    QueueSpec *root = make_spec(allocations, NULL, allocations->root, findings);
    add_children(allocations, allocations->root, root, findings);
    return root;
}

static void take_child_maximum(const Allocations *allocations, const QueueSpec *parent,
                               QueueSpec *spec)
{
    const Declared *above = g_hash_table_lookup(allocations->by_path, parent->path);
    if (above != NULL && above->fields[ELEMENT_CHILD_MAXIMUM].given) {
        set_maximum(spec->fair, &above->fields[ELEMENT_CHILD_MAXIMUM]);
        g_free(spec->fair->maximum_setting);
        spec->fair->maximum_setting = g_strconcat(FAIR_ELEMENTS[ELEMENT_CHILD_MAXIMUM].name,
                                                  " of queue ", parent->path, NULL);
    }
}

QueueSpec *fair_queues_derive(const QueuePlan *plan, const QueueSpec *parent, const char *name,
                              bool is_leaf, GError **error)
{
    const Allocations *allocations = plan->source;
    if (!queue_name_check(name, error)) {
        return NULL;
    }
    g_autoptr(Arena) arena = arena_new();
    Declared undeclared = {.name = name, .is_parent = !is_leaf};
    fields_init(undeclared.fields, SCOPE_QUEUE, arena);
    /*
     * One that is declared, and is asked for here, was left out: it must fail for the same cause.
     */
    const Declared *left_out =
        g_hash_table_lookup(allocations->by_path, arena_printf(arena, "%s.%s", parent->path, name));
    g_autoptr(QueueSpec) spec =
        make_spec(allocations, parent, left_out != NULL ? left_out : &undeclared, NULL);
    spec->idle_lifetime_ms = IDLE_LIFETIME_MS;
    take_child_maximum(allocations, parent, spec);
    return check_order(parent, spec, error) ? g_steal_pointer(&spec) : NULL;
}
