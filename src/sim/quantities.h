/* The numbers, times and sizes of a typed workload. An error gives only the cause. */
#pragma once

#include "sim/workload.h"

typedef bool QuantityReader(const char *text, int64_t *value, GError **error);

/* A whole number from 0 to INT32_MAX, and one that may also be negative. */
bool quantity_count(const char *text, int64_t *count, GError **error);
bool quantity_integer(const char *text, int64_t *integer, GError **error);

/* "0", "1500ms", "1.5m" or "1h30m", in milliseconds up to WORKLOAD_MAX_MS. */
bool quantity_time(const char *text, int64_t *ms, GError **error);

/* "120/h" or "3/10m", as the milliseconds from one to the next. */
bool quantity_rate(const char *text, int64_t *gap_ms, GError **error);

/* One value, or LOW..HIGH. */
bool quantity_range(const char *text, QuantityReader *read, Range *range, GError **error);

/* MEMORY[,VCORES][,TYPE=AMOUNT]..., whose types join the workload's. Vcores stay as they are in
 * *size unless they are given. */
bool quantity_size(const char *text, Workload *workload, Resource *size, GError **error);
