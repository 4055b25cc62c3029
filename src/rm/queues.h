/* Loading the queues, and swapping new ones in: for the start, a refresh and a reload alike. */
#pragma once

#include "rm/context.h"

/* As queueconf_load(), and logs the warnings that are about queues. It may run on any thread. */
QueuePlan *queues_load(Conf *conf, GError **error);

/* Whole or not at all. It takes the plan either way. */
bool queues_replace(ResourceManager *rm, QueuePlan *plan, GError **error);
