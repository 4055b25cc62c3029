/* Amounts as people read and type them. As everywhere in Hadoop, a gigabyte is 1024 megabytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value: printf("%s", memory_text(1536).text). */
typedef struct {
    char text[32];
} UnitText;

UnitText memory_text(int64_t megabytes);      /* "512 MB", "1.5 GB", "2 TB" */
UnitText bytes_text(int64_t bytes);           /* "17 B", "1.5 KB", "2 GB" */
UnitText duration_text(int64_t milliseconds); /* "0.3s", "42s", "5m07s", "3h20m", "12d04h" */
UnitText time_text(int64_t time);             /* "2026-03-01 14:30:05", in the local zone */
UnitText hours_text(double seconds);          /* "0", "0.0031", "0.25", "12.5", "1250" */

/* From `start` until `end`, or until now if that is not yet set; 0 if `start` is not. */
int64_t span_ms(int64_t start, int64_t end);

/*
 * Reads how long before `now`, as in "90s", "30m", "12h", "7d" or "2w"; or an ISO 8601 date, with
 * or without a time, which is local unless it names a zone. The result is not negative.
 */
bool time_parse(const char *text, int64_t now, int64_t *time);

/* "s", unless `count` is 1. */
const char *plural(int64_t count);
