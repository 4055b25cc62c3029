/* Reads one of Hadoop's files of <property> elements. One that is not well-formed sets nothing. */
#pragma once

#include "conf/properties.h"

/* Reads the file at `path` into `properties`. False only if there is no such file. It blocks. */
bool xml_file_read(const char *path, Properties *properties, Findings *findings);
