/*
 * Keeps the cluster's labels and their store in step. Changes go one at a time: each is checked,
 * stored on a worker, made, and only then answered.
 */
#pragma once

#include "proto/tracker.pb-c.h"
#include "rm/context.h"
#include "rm/labels/table.h"

enum {
    LABEL_CHANGES_MAX_WAITING = 1000,
};

typedef struct LabelKeeper LabelKeeper;

/* If labels are enabled it opens the store, which blocks, and gives the cluster what that holds. */
LabelKeeper *label_keeper_new(ResourceManager *rm, GError **error);

/* Fails the changes that still wait. NULL is allowed. */
void label_keeper_free(LabelKeeper *keeper);

/* Whether nodes label themselves, in place of administrators. */
bool labels_are_distributed(const Conf *conf);

/* What administrators have assigned; nothing where nodes label themselves. */
const LabelTable *label_keeper_table(const LabelKeeper *keeper);

/* `error` is NULL once the change is stored and made. */
typedef void (*LabelsChangedFunc)(const GError *error, void *data);

/* Copies `change`. Unless it fails, it calls `done` exactly once, never before returning. */
bool label_keeper_submit(LabelKeeper *keeper, const char *user, const LabelChange *change,
                         LabelsChangedFunc done, void *data, GError **error);

/* Before a refresh, and after one that has succeeded. */
bool label_keeper_check_plan(const LabelKeeper *keeper, const LabelPlan *plan, GError **error);
void label_keeper_follow_plan(LabelKeeper *keeper);

/* The labels that a node says it has, in `arena`. Fails unless it may have them. */
const char *const *label_keeper_read_report(const LabelKeeper *keeper, const Pb__LabelSet *report,
                                            Arena *arena, GError **error);

/* The labels of a node that registers and reports none that count. They lie in `arena`. */
const char *const *label_keeper_labels_of(const LabelKeeper *keeper, const char *host, int port,
                                          Arena *arena);
