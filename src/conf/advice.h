/* What an operator is to do about a failure, where a setting is the way out. */
#pragma once

#include "conf/settings.h"

/* Adds to *error, if it is a file system's refusal of the directory that `setting` names. */
void conf_advise_on_directory(GError **error, Setting setting);
