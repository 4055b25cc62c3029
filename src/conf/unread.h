/* Tells the operator of settings that have no effect: misspelt ones, and ones that Weft ignores. */
#pragma once

#include "conf/managers.h"
#include "core/resource_types.h"

/* `reader` has the site's files; `scheduler` is capacity-scheduler.xml's layer over them. */
void unread_report(const Reader *reader, const Properties *scheduler, const ResourceTypes *types,
                   const Managers *managers);
