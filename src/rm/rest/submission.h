/* The JSON form of a submission. */
#pragma once

#include "proto/codec.h"
#include "proto/launch.pb-c.h"

#include <jansson.h>

/*
 * The submission as a client would have sent it by RPC, so that one path checks and takes both. It
 * lies in `arena` and points into `json`. An error names the field.
 */
Pb__AppSpec *submission_from_json(Arena *arena, const json_t *json, GError **error);
