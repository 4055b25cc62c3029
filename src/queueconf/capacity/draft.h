/* A queue whose spec is being filled in, and where its settings are looked for. */
#pragma once

#include "queueconf/capacity/settings.h"
#include "queueconf/capacity/source.h"
#include "queueconf/names.h"
#include "sched/queue_spec.h"

typedef struct {
    const Pass *pass;
    QueueSpec *spec;
    const QueueSpec *parent; /* NULL for the root */
    QueueCreation made_by;   /* CREATE_NOTHING for a queue that the file lists */
    /* The starts of its settings' names, and then NULL. The first that has a setting gives it. */
    const char *const *prefixes;
    const Property *listed; /* the list that names it, or the setting that lets it be made */
} Draft;

Reading draft_read(const Draft *draft, QueueSetting setting);

/* The setting for one label; "" is the default partition. */
Reading draft_read_for(const Draft *draft, const char *label, QueueSetting setting);

/* What draft_read_for() would read, or NULL. */
const Property *draft_find(const Draft *draft, const char *label, QueueSetting setting);

/* A number, brought into its range with a warning, since Hadoop takes any. */
double draft_clamp(const Draft *draft, Reading reading, double least, double most);

/* Adds a finding about `property`; if that is NULL, about the queue, at the list that names it. */
void draft_report(const Draft *draft, Severity severity, const Property *property,
                  const char *format, ...) G_GNUC_PRINTF(4, 5);
