/* Capacity's settings as they were written, for reports. Texts live as long as the plan. */
#pragma once

#include "sched/queue_spec.h"

typedef enum {
    TEMPLATE_MANAGED,
    TEMPLATE_FLEXIBLE,
    TEMPLATE_FLEXIBLE_PARENT,
    TEMPLATE_FLEXIBLE_LEAF,
    TEMPLATE_COUNT,
} TemplateKind;

/*
 * A name such as "capacity", its text, the next name, and so on. A flexible template includes what
 * paths with "*" add to it. The caller frees the array.
 */
GPtrArray *queueconf_template(const QueuePlan *plan, const QueueSpec *parent, TemplateKind kind);

/* The queue's acl_application_max_priority, or NULL. */
const char *queueconf_priority_acl_text(const QueuePlan *plan, const QueueSpec *queue);
