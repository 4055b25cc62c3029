/*
 * Reads one of Hadoop's XML configuration files, and the files that it includes.
 *
 * Nothing is fetched from the network, and no external entity is read. What is wrong with a file
 * becomes a finding; a file that is not well-formed sets nothing.
 */
#pragma once

#include "conf/properties.h"

/* For one file together with all that it includes. Each use of an entity counts its bytes again. */
#define XML_MAX_BYTES (64 * 1024 * 1024)
#define XML_MAX_INCLUDES 1000
#define XML_MAX_INCLUDE_DEPTH 16

/* Reads the file at `path` into `properties`. False only if there is no such file. It blocks. */
bool xml_file_read(const char *path, Properties *properties, Findings *findings);
