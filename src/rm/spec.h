/* What a client's spec says, whether it has just come or is read back from the store. */
#pragma once

#include "rm/context.h"
#include "rm/records.h"

/* The parts that need no check, with the queue as the spec names it. It points into `spec`. */
Submission spec_outline(const Conf *conf, const Pb__AppSpec *spec, AppId id);

/* Whether its master can be started from it. */
bool spec_check_launch(Arena *arena, const Pb__AppSpec *spec, GError **error);

/* Adds the master's ask to the submission, and gives its label expression, which may be NULL. */
bool spec_read_master(const ResourceManager *rm, Arena *arena, const Pb__AppSpec *spec,
                      Submission *submission, const char **label, GError **error);

/* All of the record but its `spec`. */
AppRecord *spec_record(const Conf *conf, const Pb__AppSpec *spec, const char *master_label);

/* For reports: a master with no expression has that of its queue. */
void spec_note_default_label(Cluster *cluster, App *app);
