/* Amounts as people read and type them. As everywhere in Hadoop, a gigabyte is 1024 megabytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value: printf("%s", memory_text(1536).text). */
typedef struct {
    char text[32];
} UnitText;

UnitText memory_text(int64_t megabytes);      /* "512 MB", "1.5 GB", "2 TB" */
UnitText duration_text(int64_t milliseconds); /* "0.3s", "42s", "5m07s", "3h20m", "12d04h" */

/*
 * Reads "512" (megabytes), "512m", "1.5G", "2 GB" or "1TiB", and rounds up to whole megabytes. The
 * result may be 0, and fits the 32 bits that Hadoop has for a node's memory.
 */
bool memory_parse(const char *text, int64_t *megabytes);

/* "s", unless `count` is 1. */
const char *plural(int64_t count);
