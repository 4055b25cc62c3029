/* What `weft check` says of TLS and HTTP authentication. */
#pragma once

#include "conf/conf.h"

/* Opens the keys as each daemon in `roles` would. */
void check_web(Conf *conf, Role roles, Findings *findings);
