/* Memory as people type it. As everywhere in Hadoop, a gigabyte is 1024 megabytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Reads "512" (megabytes), "512m", "1.5G", "2 GB" or "1TiB", and rounds up to whole megabytes. The
 * result may be 0, and fits the 32 bits that Hadoop has for a node's memory.
 */
bool memory_parse(const char *text, int64_t *megabytes);
