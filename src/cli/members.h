/* Reading the JSON of a daemon, in which anything may be missing or of another type. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A member's value; or "", 0 or false. `object` may be NULL. */
const char *member_text(const json_t *object, const char *name);
int64_t member_int(const json_t *object, const char *name);
bool member_is_true(const json_t *object, const char *name);

/* A list, which Hadoop leaves out if it is empty, and may give as its only item. */
size_t items_count(const json_t *items);
const json_t *items_at(const json_t *items, size_t index); /* NULL past the end */

/* A size from one of Weft's own routes, as "1 GB, 2 vcores". */
void append_json_size(GString *text, const json_t *size);
