/* What `weft check` says of high availability, beyond what reading the settings has found. */
#pragma once

#include "conf/conf.h"

/* Unless `roles` is the ResourceManager's alone, this need not be a ResourceManager's machine. */
void check_ha(const Conf *conf, Role roles, Findings *findings);
