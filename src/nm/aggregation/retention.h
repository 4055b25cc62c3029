/* Deletes the cluster's old aggregated logs now and then, for a site with no history server. */
#pragma once

#include "nm/aggregation/uploads.h"

typedef struct Retention Retention;

/* NULL, which may be freed, unless the settings give this node that duty. `layout` outlives it. */
Retention *retention_new(NodeManager *nm, const LogLayout *layout);
void retention_free(Retention *retention);
