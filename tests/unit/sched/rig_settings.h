/* The rig's settings: from words to the configuration and the plan, by Weft's own readers. */
#pragma once

#include "queueconf/queueconf.h"

/* A copy of `old`, which may be NULL, changed by the words. See rig_new(). */
GHashTable *rig_settings_change(GHashTable *old, const char *words);

/* Sets *conf even if only the plan is bad. */
QueuePlan *rig_settings_load(GHashTable *settings, Conf **conf, GError **error);
