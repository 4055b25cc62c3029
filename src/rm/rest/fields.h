/*
 * Reads a JSON body as leniently as Hadoop does: a number or a truth value may be quoted, a lone
 * item stands for a list of one, null is as good as missing, and unknown members are ignored.
 *
 * The first mistake is kept, with the path to its field, and reading goes on with fallbacks. So a
 * caller reads all that it wants, and asks body_check() once.
 */
#pragma once

#include "proto/codec.h"

#include <jansson.h>

typedef struct {
    Arena *arena;
    GError *error;
} Body;

typedef struct {
    Body *body;
    const json_t *json; /* NULL if the field is missing */
    const char *path;   /* "am-container-spec.environment.entry[2].key" */
} Field;

/* Paths and decoded bytes go in `arena`; texts stay in `json`. */
Field body_open(Body *body, Arena *arena, const json_t *json);

/* Hands over the first mistake, if there was one. */
bool body_check(Body *body, GError **error);

Field field_member(Field object, const char *name);
size_t field_count(Field list);
Field field_item(Field list, size_t index);

/* The same field, after noting a mistake if it is missing. */
Field field_required(Field field);

/* Notes the mistake "PATH `complaint`". */
void field_reject(Field field, ErrorCode code, const char *complaint);

const char *field_text(Field field, const char *fallback);
int64_t field_int(Field field, int64_t min, int64_t max, int64_t fallback);
bool field_bool(Field field, bool fallback);

/* The value of the member of a generated enum that the text names, in any letter case. */
int field_enum(Field field, const ProtobufCEnumDescriptor *type, int fallback);

/* Base64 in either alphabet, with or without padding. */
Blob field_bytes(Field field);
