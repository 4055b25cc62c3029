/* An administrator's change of labels, as the cluster judges it and then takes it. */
#pragma once

#include "rm/context.h"
#include "rm/labels/table.h"

/* Also brings it into the form that is stored, with memory from `arena`. */
bool label_change_check(const ResourceManager *rm, LabelChange *change, Arena *arena,
                        GError **error);

/* For a change that has passed the check. `table` has it already. */
void label_change_make(ResourceManager *rm, const LabelChange *change, const LabelTable *table);

/* For the log: "added the labels gpu, ssd". The caller frees it. */
char *label_change_text(const LabelChange *change);

/* As cluster_read_node_labels(), for names that come with a count. They lie in `arena`. */
const char **node_labels_read(const Cluster *cluster, const char *const *given, size_t count,
                              Arena *arena, GError **error);
