#include "queueconf/capacity/surprises.h"

#include "queueconf/capacity/settings.h"

#include <string.h>

#define ROUNDING 1e-4 /* of the cluster: a smaller difference surprises nobody */

/* What a queue comes to, in the default partition's memory, with all that is above it. */
typedef struct {
    bool known; /* not where amounts make it depend on the cluster's size */
    double guarantee;
    double maximum;
    const QueueSpec *open_to_submit; /* an ancestor whose ACL is "*" */
    const QueueSpec *open_to_administer;
} Standing;

typedef struct {
    const Pass *pass;
    const QueuePlan *plan;
} Review;

static const Property *written(const Review *review, const QueueSpec *queue, QueueSetting setting)
{
    g_autofree char *name = g_strconcat(queue->setting_prefix, QUEUE_SETTINGS[setting].name, NULL);
    return properties_find(review->pass->reader.properties, name);
}

/* The setting to change, at its own line, or else at that of the queue's capacity. */
static Property place_of(const Review *review, const QueueSpec *queue, QueueSetting setting)
{
    const Property *near = written(review, queue, setting);
    near = near != NULL ? near : written(review, queue, QUEUE_SETTING_CAPACITY);
    return (Property){
        .name = arena_printf(review->pass->reader.arena, "%s%s", queue->setting_prefix,
                             QUEUE_SETTINGS[setting].name),
        .origin = near != NULL ? near->origin
                               : (Origin){conf_scheduler_file(review->pass->source->conf), 0},
    };
}

static void review_leaf(const Review *review, const QueueSpec *leaf, Standing standing)
{
    const Reader *reader = &review->pass->reader;
    double one_user = standing.guarantee * leaf->user_limit_factor;
    if (leaf->max_apps == -1 && standing.guarantee * review->plan->apps_to_divide < 1) {
        Property place = place_of(review, leaf, QUEUE_SETTING_MAX_APPS);
        reader_report(reader, FINDING_ADVICE, &place,
                      "not set, and a guarantee of %.3g%% of the cluster gives the queue room for "
                      "no application",
                      standing.guarantee * 100);
    } else if (leaf->user_limit_factor != -1 && one_user < standing.maximum - ROUNDING) {
        Property place = place_of(review, leaf, QUEUE_SETTING_USER_LIMIT_FACTOR);
        reader_report(reader, FINDING_ADVICE, &place,
                      "at %g, one user gets at most %.3g%% of the cluster, though the queue may "
                      "have %.3g%%; -1 lifts the limit",
                      leaf->user_limit_factor, one_user * 100, standing.maximum * 100);
    }
}

/* Returns the nearest queue, from this one up, that lets in everybody; or NULL. */
static const QueueSpec *review_acl(const Review *review, const QueueSpec *queue,
                                   QueueSetting setting, const char *acl, const QueueSpec *open)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(acl));
    if (strcmp(trimmed, "*") == 0) {
        return queue;
    }
    const Property *property = written(review, queue, setting);
    if (property != NULL && !conf_bool(review->pass->source->conf, SETTING_ACL_ENABLE)) {
        reader_report(&review->pass->reader, FINDING_ADVICE, property,
                      "keeps nobody out, because %s is false", setting_name(SETTING_ACL_ENABLE));
    } else if (property != NULL && open != NULL) {
        reader_report(&review->pass->reader, FINDING_ADVICE, property,
                      "keeps nobody out, because that of %s is \"*\"; set that to one space",
                      open->path);
    }
    return open;
}

static Portion memory_guarantee(const QueueSpec *queue)
{
    return queue_spec_find_share(queue, "")->guarantee[RESOURCE_MEMORY];
}

static void review_queue(const Review *review, const QueueSpec *queue, Standing standing);

static void review_children(const Review *review, const QueueSpec *parent, Standing standing)
{
    double totals[PORTION_ABSOLUTE + 1] = {0};
    for (guint i = 0; i < parent->children->len; i++) {
        Portion portion = memory_guarantee(parent->children->pdata[i]);
        totals[portion.kind] += portion.value;
    }
    double per_weight = totals[PORTION_WEIGHT] > 0
                            ? MAX(1 - totals[PORTION_PERCENT] / 100, 0) / totals[PORTION_WEIGHT]
                            : 0;
    for (guint i = 0; i < parent->children->len; i++) {
        Portion portion = memory_guarantee(parent->children->pdata[i]);
        Standing below = standing;
        below.known &= totals[PORTION_ABSOLUTE] == 0;
        below.guarantee *= portion.value * (portion.kind == PORTION_WEIGHT ? per_weight : 0.01);
        review_queue(review, parent->children->pdata[i], below);
    }
}

/* `standing` has the queue's own guarantee, and the rest of its parent's. */
static void review_queue(const Review *review, const QueueSpec *queue, Standing standing)
{
    Portion maximum = queue_spec_find_share(queue, "")->maximum[RESOURCE_MEMORY];
    standing.known &= maximum.kind == PORTION_PERCENT;
    standing.maximum *= maximum.value / 100;
    standing.open_to_submit = review_acl(review, queue, QUEUE_SETTING_SUBMIT_ACL, queue->submit_acl,
                                         standing.open_to_submit);
    standing.open_to_administer = review_acl(review, queue, QUEUE_SETTING_ADMIN_ACL,
                                             queue->admin_acl, standing.open_to_administer);
    if (standing.known && maximum.value < 100 && standing.maximum < standing.guarantee - ROUNDING) {
        Property place = place_of(review, queue, QUEUE_SETTING_MAXIMUM_CAPACITY);
        reader_report(
            &review->pass->reader, FINDING_ADVICE, &place,
            "the queue may have %.3g%% of the cluster, which is less than its guarantee, %.3g%%",
            standing.maximum * 100, standing.guarantee * 100);
    }
    /* A queue with a default label lives in another partition. */
    bool unlabelled = queue->default_label == NULL || *queue->default_label == '\0';
    if (queue->is_leaf && standing.known && !queue->stopped && unlabelled &&
        queue->shares->len == 1) {
        review_leaf(review, queue, standing);
    }
    if (!queue->reservable) {
        review_children(review, queue, standing);
    }
}

void surprises_report(const Pass *pass, const QueuePlan *plan)
{
    const Review review = {pass, plan};
    review_queue(&review, plan->root, (Standing){.known = true, .guarantee = 1, .maximum = 1});
}
