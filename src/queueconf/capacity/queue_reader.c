#include "queueconf/capacity/queue_reader.h"

#include "queueconf/capacity/access.h"
#include "queueconf/capacity/preemption.h"
#include "queueconf/capacity/queue_limits.h"
#include "queueconf/capacity/shares.h"

#include <string.h>

static void read_state(const Draft *draft)
{
    Reading state = draft_read(draft, QUEUE_SETTING_STATE);
    bool parent_stopped = draft->parent != NULL && draft->parent->stopped;
    draft->spec->stopped = parent_stopped || strcmp(state.value.text, "STOPPED") == 0;
    if (parent_stopped && strcmp(state.value.text, "RUNNING") == 0) {
        draft_report(draft, FINDING_ERROR, state.property,
                     "cannot be RUNNING while the parent, %s, is STOPPED", draft->parent->path);
    }
}

/*
 * Leaves and parents share the name ordering-policy, and people often give one the other's value.
 */
static Reading read_policy(const Draft *draft)
{
    const Reader *reader = &draft->pass->reader;
    bool is_leaf = draft->spec->is_leaf;
    QueueSetting own = is_leaf ? QUEUE_SETTING_LEAF_ORDER : QUEUE_SETTING_PARENT_ORDER;
    QueueSetting other = is_leaf ? QUEUE_SETTING_PARENT_ORDER : QUEUE_SETTING_LEAF_ORDER;
    const Property *property = draft_find(draft, "", own);
    Value mistaken;
    if (property != NULL &&
        value_parse(&QUEUE_SETTINGS[other], property->text, reader->arena, &mistaken, NULL) &&
        *mistaken.text != '\0') {
        draft_report(draft, FINDING_ERROR, property, "\"%s\" is not for %s, which is a %s",
                     mistaken.text, draft->spec->path,
                     is_leaf ? "leaf: use fifo or fair"
                             : "parent: use utilization or priority-utilization");
        property = NULL;
    }
    return reader_parse(reader, &QUEUE_SETTINGS[own], property);
}

static QueueOrder read_leaf_order(const Draft *draft)
{
    const char *policy = read_policy(draft).value.text;
    if (strcmp(policy, "fair") != 0 && !g_str_has_suffix(policy, ".FairOrderingPolicy")) {
        return ORDER_FIFO;
    }
    return draft_read(draft, QUEUE_SETTING_SIZE_BASED_WEIGHT).value.flag ? ORDER_FAIR_BY_SIZE
                                                                         : ORDER_FAIR;
}

static QueueOrder read_parent_order(const Draft *draft)
{
    Reading policy = read_policy(draft);
    if (policy.property == NULL && draft->parent != NULL) {
        return draft->parent->order;
    }
    return strcmp(policy.value.text, "priority-utilization") == 0 ? ORDER_QUEUE_PRIORITY
                                                                  : ORDER_UTILIZATION;
}

static int32_t read_count(const Draft *draft, QueueSetting setting)
{
    int64_t count = draft_read(draft, setting).value.integer;
    return (int32_t)MAX(count, 0);
}

static void read_creation(const Draft *draft)
{
    QueueSpec *spec = draft->spec;
    if (spec->creates == CREATE_MANAGED) {
        spec->max_children = read_count(draft, QUEUE_SETTING_MANAGED_MAX_QUEUES);
        spec->max_creation_depth = 1;
        spec->refuses_beyond_guarantee =
            draft_read(draft, QUEUE_SETTING_MANAGED_REFUSES).value.flag;
        draft_read(draft, QUEUE_SETTING_MANAGED_POLICY);
    } else if (spec->creates == CREATE_FLEXIBLE) {
        spec->max_children = read_count(draft, QUEUE_SETTING_FLEXIBLE_MAX_QUEUES);
        /* Levels are counted from the nearest queue that is configured. */
        spec->max_creation_depth = draft->made_by == CREATE_FLEXIBLE
                                       ? MAX(draft->parent->max_creation_depth - 1, 0)
                                       : read_count(draft, QUEUE_SETTING_FLEXIBLE_DEPTH);
    }
    if (draft->made_by == CREATE_FLEXIBLE &&
        draft_read(draft, QUEUE_SETTING_AUTO_REMOVAL).value.flag) {
        spec->idle_lifetime_ms =
            MAX(conf_int(draft->pass->source->conf, SETTING_QUEUE_EXPIRY_SECS), 1) * 1000;
    }
}

bool queue_reader_fill(const Draft *draft)
{
    QueueSpec *spec = draft->spec;
    bool readable = shares_read(draft);
    read_state(draft);
    spec->order = spec->is_leaf ? read_leaf_order(draft) : read_parent_order(draft);
    spec->priority = (int32_t)draft_read(draft, QUEUE_SETTING_PRIORITY).value.integer;
    if (spec->is_leaf) {
        spec->default_priority =
            (int32_t)draft_read(draft, QUEUE_SETTING_DEFAULT_PRIORITY).value.integer;
    }
    limits_read(draft);
    access_read(draft);
    preemption_read_protection(draft);
    read_creation(draft);
    return readable;
}
