/* What follows from the settings of the daemons' HTTP servers. */
#pragma once

#include "conf/conf.h"

bool conf_is_https(const Conf *conf);

/* "http" or "https": of every daemon's URLs. */
const char *conf_web_scheme(const Conf *conf);

/* The setting that has the address at which a daemon serves those. */
Setting conf_rm_web(const Conf *conf);
Setting conf_nm_web(const Conf *conf);

/* Whether /conf, /jmx and /metrics are only for administrators. */
bool conf_only_admins_inspect(const Conf *conf);
