/* Where the programs and scripts are that come with `weft`, such as weft-shim. */
#pragma once

#include "conf/conf.h"

/* The configured directory, or else that of this executable, as an absolute path for g_free(). */
char *conf_program_directory(const Conf *conf, GError **error);
