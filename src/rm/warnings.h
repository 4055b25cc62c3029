/* The preemption message of an allocate reply. */
#pragma once

#include "proto/master.pb-c.h"
#include "rm/context.h"

/* NULL if no container is warned. */
Pb__Preemption *warnings_to_proto(const ResourceManager *rm, const MasterNews *news, Arena *arena);
