/* The labels that a node reports of itself, from its configuration or from a script. */
#pragma once

#include "conf/conf.h"
#include "os/loop.h"
#include "proto/tracker.pb-c.h"

typedef struct LabelSource LabelSource;

/* Whether the provider is one that Weft has, and has what it needs. A script is not looked for. */
bool label_source_check(const Conf *conf, GError **error);

/* `conf` outlives it. `on_change` runs from the loop: when the script has first ended, and when
 * the labels change. */
LabelSource *label_source_new(Loop *loop, Conf *conf, LoopFunc on_change, void *data,
                              GError **error);
void label_source_free(LabelSource *source);

/* Until then the node must not register: it could be given work that is not meant for it. */
bool label_source_is_ready(const LabelSource *source);

/* What a call is to carry, in `arena`. NULL with no provider, or if a heartbeat need not say. */
Pb__LabelSet *label_source_report(LabelSource *source, bool registers, Arena *arena);

/* The reply to the last call. `diagnostics` may be NULL. */
void label_source_answered(LabelSource *source, bool accepted, const char *diagnostics);
