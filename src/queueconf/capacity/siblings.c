#include "queueconf/capacity/siblings.h"

#include "queueconf/capacity/shares.h"

#include <math.h>

#define SUM_TOLERANCE 0.05 /* in percent, as in Hadoop */

enum {
    MAX_TERMS_SHOWN = 8
};

/* The last of some queues to give its guarantee in each way. Only a weight counts when it is 0. */
typedef struct {
    const QueueSpec *by_kind[PORTION_ABSOLUTE + 1];
    PortionKind last; /* of a percentage and amounts */
} Usage;

static void note_usage(Usage *usage, const QueueSpec *queue, const QueueSpec *parent)
{
    for (guint i = 0; i < queue->shares->len; i++) {
        const ShareSpec *share = &g_array_index(queue->shares, ShareSpec, i);
        PortionKind kind = share_kind(share);
        if ((kind == PORTION_WEIGHT || share->guarantee[RESOURCE_MEMORY].value > 0) &&
            queue_spec_find_share(parent, share->partition) != NULL) {
            usage->by_kind[kind] = queue;
            usage->last = kind != PORTION_WEIGHT ? kind : usage->last;
        }
    }
}

static PortionKind main_kind(const Usage *usage)
{
    if (usage->by_kind[PORTION_WEIGHT] != NULL) {
        return PORTION_WEIGHT;
    }
    return usage->by_kind[PORTION_ABSOLUTE] != NULL ? PORTION_ABSOLUTE : PORTION_PERCENT;
}

static bool check_one_kind(const Draft *parent, const Property *list, const Usage *usage)
{
    static const char *const KIND_NAMES[] = {[PORTION_PERCENT] = "a percentage",
                                             [PORTION_WEIGHT] = "a weight",
                                             [PORTION_ABSOLUTE] = "amounts"};
    PortionKind kind = main_kind(usage);
    for (PortionKind other = PORTION_PERCENT; other <= PORTION_ABSOLUTE; other++) {
        if (other == kind || usage->by_kind[other] == NULL) {
            continue;
        }
        /* Hadoop overlooks percentages that come before the last queue with amounts. */
        bool overlooked = kind == PORTION_ABSOLUTE && usage->last == PORTION_ABSOLUTE;
        draft_report(parent, overlooked ? FINDING_WARNING : FINDING_ERROR, list,
                     "the capacity of %s is %s, but that of %s is %s; siblings may differ only if "
                     "%s is false",
                     usage->by_kind[kind]->path, KIND_NAMES[kind], usage->by_kind[other]->path,
                     KIND_NAMES[other], setting_name(SETTING_LEGACY_QUEUE_MODE));
        return overlooked;
    }
    return true;
}

static char *in_partition(const ShareSpec *share)
{
    return *share->partition == '\0' ? g_strdup("")
                                     : g_strdup_printf(" for the label %s", share->partition);
}

static void check_amounts(const Draft *parent, const Property *list, const ShareSpec *own)
{
    const Conf *conf = parent->pass->source->conf;
    const GPtrArray *children = parent->spec->children;
    Resource sum = {0};
    for (guint i = 0; i < children->len; i++) {
        const ShareSpec *share = queue_spec_find_share(children->pdata[i], own->partition);
        Resource amounts = share != NULL ? share_amounts(share->guarantee) : (Resource){0};
        resource_add(&sum, &amounts);
    }
    Resource guarantee = share_amounts(own->guarantee);
    if (share_kind(own) == PORTION_ABSOLUTE && amounts_exceed(conf, &sum, &guarantee)) {
        g_autofree char *where = in_partition(own);
        g_autofree char *sum_text = resource_text(conf_resource_types(conf), &sum);
        g_autofree char *own_text = resource_text(conf_resource_types(conf), &guarantee);
        draft_report(parent, FINDING_ERROR, list,
                     "the children's capacities%s add up to %s, but %s has only %s", where,
                     sum_text, parent->spec->path, own_text);
    }
}

/* `terms` gets the first of them, for a message. */
static double sum_percentages(const GPtrArray *children, const char *partition, GString *terms)
{
    double sum = 0;
    for (guint i = 0; i < children->len; i++) {
        const QueueSpec *child = children->pdata[i];
        const ShareSpec *share = queue_spec_find_share(child, partition);
        double percent = share != NULL ? share->guarantee[RESOURCE_MEMORY].value : 0;
        sum += percent;
        if (i < MAX_TERMS_SHOWN) {
            g_string_append_printf(terms, "%s%s %g", i > 0 ? ", " : "", child->name, percent);
        } else if (i == MAX_TERMS_SHOWN) {
            g_string_append(terms, ", ...");
        }
    }
    return sum;
}

/* `must_match` is whether the children must have a guarantee exactly if the parent has one. */
static void check_percentages(const Draft *parent, const Property *list, const ShareSpec *own,
                              bool must_match)
{
    g_autoptr(GString) terms = g_string_new(NULL);
    g_autofree char *where = in_partition(own);
    double sum = sum_percentages(parent->spec->children, own->partition, terms);
    double own_percent = own->guarantee[RESOURCE_MEMORY].value;
    bool is_whole = fabs(sum - 100) <= SUM_TOLERANCE;
    if (!is_whole && (sum > SUM_TOLERANCE || (must_match && own_percent > SUM_TOLERANCE))) {
        draft_report(parent, FINDING_ERROR, list,
                     "the children's capacities%s add up to %g, not to 100 (%s)", where, sum,
                     terms->str);
    } else if (is_whole && must_match && own_percent == 0) {
        draft_report(parent, FINDING_ERROR, list,
                     "the children have capacities%s, but %s has none: give it one, or set %s%s",
                     where, parent->spec->path, parent->spec->setting_prefix,
                     QUEUE_SETTINGS[QUEUE_SETTING_ALLOW_ZERO_SUM].name);
    }
}

void siblings_check(const Draft *parent, const Property *children)
{
    const QueueSpec *spec = parent->spec;
    bool allows_zero = draft_read(parent, QUEUE_SETTING_ALLOW_ZERO_SUM).value.flag;
    if (!conf_bool(parent->pass->source->conf, SETTING_LEGACY_QUEUE_MODE)) {
        return;
    }
    Usage own = {0};
    Usage theirs = {0};
    note_usage(&own, spec, spec);
    for (guint i = 0; i < spec->children->len; i++) {
        note_usage(&theirs, spec->children->pdata[i], spec);
    }
    if (!check_one_kind(parent, children, &theirs)) {
        return;
    }
    if (parent->parent != NULL &&
        (main_kind(&own) == PORTION_ABSOLUTE) != (main_kind(&theirs) == PORTION_ABSOLUTE)) {
        draft_report(
            parent, FINDING_ERROR, children,
            "either %s and its children all have capacities in amounts, or none of them has",
            spec->path);
        return;
    }
    for (guint i = 0; i < spec->shares->len; i++) {
        const ShareSpec *share = &g_array_index(spec->shares, ShareSpec, i);
        if (main_kind(&theirs) == PORTION_ABSOLUTE) {
            check_amounts(parent, children, share);
        } else if (main_kind(&theirs) == PORTION_PERCENT) {
            check_percentages(parent, children, share,
                              main_kind(&own) == PORTION_PERCENT && !allows_zero);
        }
    }
}

bool siblings_take_weights(const Conf *conf, const QueueSpec *parent)
{
    Usage usage = {0};
    for (guint i = 0; i < parent->children->len && main_kind(&usage) != PORTION_WEIGHT; i++) {
        note_usage(&usage, parent->children->pdata[i], parent);
    }
    return !conf_bool(conf, SETTING_LEGACY_QUEUE_MODE) || parent->children->len == 0 ||
           main_kind(&usage) == PORTION_WEIGHT;
}
