/*
 * After a login at the level integrity or privacy, each direction's frames are one stream of bytes,
 * cut anywhere into pieces, and each piece travels wrapped in a SASL frame of its own.
 */
#pragma once

#include "auth/sasl_layer.h"

typedef enum {
    WRAP_FROM_CLIENT,
    WRAP_FROM_SERVER,
} WrapSender;

/* Appends the frames that carry `plain`. */
bool wrap_put(SaslLayer *layer, WrapSender sender, Blob plain, GByteArray *out, GError **error);

/* Appends to `plain` what a frame carries. One that is not wrapped fails with ERROR_DENIED. */
bool wrap_take(SaslLayer *layer, WrapSender sender, Blob frame, GByteArray *plain, GError **error);
