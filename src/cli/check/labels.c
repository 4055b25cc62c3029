#include "cli/check/labels.h"

#include "auth/kerberos.h"
#include "cli/check/check.h"
#include "conf/reader.h"
#include "core/hash.h"
#include "core/string_order.h"
#include "queueconf/labels.h"
#include "rm/labels/store.h"

typedef struct {
    const Conf *conf;
    const QueuePlan *plan;
    Reader reader;
    const LabelTable *stored; /* NULL unless there is a store here that has labels */
    GTree *partitions;        /* a set: every name that makes one, as far as is known */
    GHashTable *served;       /* a set: those in which some leaf has a share, or could get one */
} Review;

G_GNUC_PRINTF(2, 3) static const Property *find(const Review *review, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *name = g_strdup_vprintf(format, values);
    va_end(values);
    return properties_find(review->reader.properties, name);
}

/* Where a remark on the labels as a whole goes. */
static const Property *general_place(const Review *review)
{
    const Property *directory = conf_property(review->conf, SETTING_LABEL_STORE_DIR);
    return directory != NULL ? directory : conf_property(review->conf, SETTING_LABELS_ENABLED);
}

static LabelTable *read_store(const Review *review)
{
    const Property *place = general_place(review);
    g_autoptr(GError) error = NULL;
    g_autoptr(KerberosLogin) login =
        kerberos_is_enabled(review->conf) ? kerberos_login_from_cache(NULL) : NULL;
    g_autoptr(LabelDirectory) directory = label_directory_new(review->conf, login, &error);
    if (directory == NULL) {
        findings_add(review->reader.findings, FINDING_ERROR, place->origin, "%s", error->message);
        return NULL;
    }
    bool torn = false;
    g_autoptr(LabelTable) table = label_store_read(directory, &torn, &error);
    if (table == NULL) {
        /* Whoever checks may not be allowed, or able to reach, what the ResourceManager is. */
        ErrorCode code = error_code(error);
        bool is_ours = code == ERROR_SYSTEM || code == ERROR_DENIED || code == ERROR_UNREACHABLE;
        reader_report(&review->reader, is_ours ? FINDING_WARNING : FINDING_ERROR, place, "%s",
                      error->message);
    }
    return table != NULL && g_tree_nnodes(table->labels) > 0 ? g_steal_pointer(&table) : NULL;
}

static void report_unknown(const Review *review, const Property *place, const char *const *names)
{
    for (; review->stored != NULL && *names != NULL; names++) {
        if (g_tree_lookup(review->stored->labels, *names) == NULL) {
            reader_report(&review->reader, FINDING_ADVICE, place,
                          "the cluster has no label %s; `weft labels add %s` makes it", *names,
                          *names);
        }
    }
}

static void review_merges_and_tags(const Review *review)
{
    const LabelPlan *plan = &review->plan->labels;
    for (guint i = 0; i < plan->merges->len; i++) {
        const LabelMerge *merge = plan->merges->pdata[i];
        const Property *place = find(review, LABEL_MERGE_PREFIX "%s", merge->name);
        if (review->stored != NULL && g_tree_lookup(review->stored->labels, merge->name) != NULL) {
            reader_report(&review->reader, FINDING_ERROR, place,
                          "%s is a label already, and a merge needs a name of its own",
                          merge->name);
        }
        report_unknown(review, place, (const char *const *)merge->members);
        reader_report(&review->reader, FINDING_ADVICE, place,
                      GOING_BACK "which has no merges, give the queues access to each member and "
                                 "a share of it");
    }
    const Property *tags = conf_property(review->conf, SETTING_LABEL_TAGS);
    if (g_hash_table_size(plan->tags) > 0) {
        report_unknown(review, tags, conf_list(review->conf, SETTING_LABEL_TAGS));
        reader_report(&review->reader, FINDING_ADVICE, tags,
                      GOING_BACK "where each would be a partition, remove these labels");
    }
}

static void review_going_back(const Review *review)
{
    if (review->plan->policy == POLICY_FAIR && review->plan->labels.mode == LABELS_ON) {
        reader_report(&review->reader, FINDING_ADVICE,
                      conf_property(review->conf, SETTING_FAIR_LABELS_ENABLED),
                      GOING_BACK "whose Fair Scheduler ignores labels, see that any job can run "
                                 "on any node");
    }
    if (review->stored != NULL && review->stored->plural_count > 0) {
        reader_report(&review->reader, FINDING_ADVICE, general_place(review),
                      GOING_BACK "note that it sees only the first label that is not a tag "
                                 "(nodes or hosts with several: %d)",
                      review->stored->plural_count);
    }
}

/* Under Capacity */

static void note_partition(const Review *review, const char *name)
{
    if (*name != '\0' && !g_str_equal(name, "*") &&
        label_has_own_partition(&review->plan->labels, name)) {
        g_tree_insert(review->partitions, (char *)name, (char *)name);
    }
}

static void note_partitions(const Review *review, const QueueSpec *queue)
{
    for (char **label = queue->accessible_labels; *label != NULL; label++) {
        note_partition(review, *label);
    }
    for (guint i = 0; i < queue->shares->len; i++) {
        const char *name = g_array_index(queue->shares, ShareSpec, i).partition;
        note_partition(review, name);
        if ((queue->is_leaf || queue->creates != CREATE_NOTHING) &&
            queue_labels_allow(queue, name)) {
            g_hash_table_add(review->served, (char *)name);
        }
    }
    for (guint i = 0; i < queue->children->len; i++) {
        note_partitions(review, queue->children->pdata[i]);
    }
}

static bool has_guarantee(const ShareSpec *share)
{
    return share->guarantee[RESOURCE_MEMORY].value > 0;
}

/* A queue and those above it. */
typedef struct Lineage {
    const QueueSpec *queue;
    const struct Lineage *parent;
} Lineage;

static void review_share(const Review *review, const Lineage *leaf, const char *partition,
                         const Property *place)
{
    const QueueSpec *lacking = NULL;
    const QueueSpec *empty = NULL;
    for (const Lineage *at = leaf; at->parent != NULL; at = at->parent) {
        const ShareSpec *share = queue_spec_find_share(at->queue, partition);
        lacking = share == NULL ? at->queue : lacking;
        empty = share != NULL && !has_guarantee(share) ? at->queue : empty;
    }
    if (lacking != NULL || empty != NULL) {
        reader_report(&review->reader, FINDING_ADVICE, place,
                      "%s may use %s but has no capacity there, so %s; set "
                      "%saccessible-node-labels.%s.capacity",
                      leaf->queue->path, partition,
                      lacking != NULL ? "its asks would wait for ever" : "it gets only idle room",
                      (lacking != NULL ? lacking : empty)->setting_prefix, partition);
    }
}

static void review_access_list(const Review *review, const QueueSpec *queue, const Property *place)
{
    for (char **label = queue->accessible_labels; *label != NULL; label++) {
        const LabelMerge *merge =
            g_hash_table_lookup(review->plan->labels.merges_by_member, *label);
        if (merge != NULL && !queue_labels_allow(queue, merge->name)) {
            reader_report(&review->reader, FINDING_ADVICE, place,
                          "%s is merged into %s, so %s may not use it; list %s instead", *label,
                          merge->name, queue->path, merge->name);
        }
    }
}

static void review_default(const Review *review, const Lineage *at, const Property *place)
{
    const char *text = at->queue->default_label;
    g_autoptr(Expression) expression = text != NULL ? expression_parse(text, NULL) : NULL;
    if (expression == NULL || place == NULL) {
        return;
    }
    if (!g_str_equal(text, expression_names(expression)[0])) {
        reader_report(&review->reader, FINDING_ADVICE, place,
                      GOING_BACK "which has no expressions, make this one label");
    }
    for (const char *const *name = expression_wanted_names(expression);
         at->queue->is_leaf && *name != NULL; name++) {
        const LabelMerge *merge = g_hash_table_lookup(review->plan->labels.merges_by_member, *name);
        const char *partition = merge != NULL ? merge->name : *name;
        if (!g_str_equal(partition, DEFAULT_PARTITION_NAME) &&
            label_has_own_partition(&review->plan->labels, partition)) {
            review_share(review, at, partition, place);
        }
    }
}

/* `access` is the nearest setting beneath the root that grants it. What a queue only inherits from
 * the root is no sign that it is meant to use a partition. */
static void review_queue(const Review *review, const Lineage *at, const Property *access)
{
    const QueueSpec *queue = at->queue;
    const Property *own = find(review, "%saccessible-node-labels", queue->setting_prefix);
    if (own != NULL && at->parent != NULL) {
        access = own;
        review_access_list(review, queue, own);
    }
    review_default(review, at,
                   find(review, "%sdefault-node-label-expression", queue->setting_prefix));
    label_tree_for_each (review->partitions, entry) {
        if (queue->is_leaf && access != NULL && queue_labels_allow(queue, g_tree_node_key(entry))) {
            review_share(review, at, g_tree_node_key(entry), access);
        }
    }
    for (guint i = 0; i < queue->children->len; i++) {
        review_queue(review, &(Lineage){queue->children->pdata[i], at}, access);
    }
}

static void review_capacities(const Review *review)
{
    const GPtrArray *merges = review->plan->labels.merges;
    for (guint i = 0; i < merges->len; i++) {
        note_partition(review, ((const LabelMerge *)merges->pdata[i])->name);
    }
    if (review->stored != NULL) {
        label_tree_for_each (review->stored->labels, entry) {
            note_partition(review, g_tree_node_key(entry));
        }
    }
    note_partitions(review, review->plan->root);
    review_queue(review, &(Lineage){review->plan->root, NULL}, NULL);
    label_tree_for_each (review->partitions, entry) {
        const char *name = g_tree_node_key(entry);
        const Property *merge = find(review, LABEL_MERGE_PREFIX "%s", name);
        if (!g_hash_table_contains(review->served, name)) {
            reader_report(&review->reader, FINDING_ADVICE,
                          merge != NULL ? merge
                                        : conf_property(review->conf, SETTING_LABELS_ENABLED),
                          "no queue has both access to %s and capacity there, so no ask for it "
                          "can be met",
                          name);
        }
    }
}

void check_labels(const Conf *conf, const QueuePlan *plan, Findings *findings)
{
    if (plan->labels.mode == LABELS_OFF) {
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GTree) partitions = string_tree_new(NULL, NULL);
    g_autoptr(GHashTable) served = string_table_new(NULL, NULL);
    Review review = {conf, plan,       {conf_scheduler_properties(conf), arena, findings},
                     NULL, partitions, served};
    g_autoptr(LabelTable) stored = read_store(&review);
    review.stored = stored;
    review_merges_and_tags(&review);
    review_going_back(&review);
    if (plan->policy == POLICY_CAPACITY) {
        review_capacities(&review);
    }
}
