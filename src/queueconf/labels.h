/* What either scheduler reads of labels: merges, tags, and which labels a queue may use. */
#pragma once

#include "conf/conf.h"
#include "sched/queue_spec.h"

/* Fills an empty `plan`. What would break its rules is left out, with an error in `findings`. */
void label_settings_read(const Conf *conf, Findings *findings, LabelPlan *plan);

/* Whether a queue's settings for `name` count: they do not for a tag, or a member of a merge. */
bool label_has_own_partition(const LabelPlan *plan, const char *name);

/*
 * The two give `spec` what is written for it, or with NULL what it inherits from `parent`, which is
 * NULL for the root. They go in this order, and set a value even when they fail.
 */
bool queue_labels_set_access(QueueSpec *spec, const QueueSpec *parent, const LabelPlan *plan,
                             const char *const *written, GError **error);
bool queue_labels_set_default(QueueSpec *spec, const QueueSpec *parent, const LabelPlan *plan,
                              const char *written, GError **error);

bool queue_labels_allow(const QueueSpec *spec, const char *partition);
