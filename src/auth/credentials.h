/*
 * Hadoop's credentials files: the tokens and secrets of a launch context, and the file that
 * HADOOP_TOKEN_FILE_LOCATION names. Everything lies in `arena`.
 */
#pragma once

#include "proto/codec.h"
#include "proto/tokens.pb-c.h"

/*
 * Reads either format, or fails with ERROR_INVALID. No bytes at all are an empty set, and bytes
 * after the end are ignored, since Spark sends padding.
 */
Pb__Credentials *credentials_decode(Arena *arena, Blob bytes, GError **error);

/* One token as format 0 holds it, which is also what Hadoop's URL form of a token encodes. */
Pb__Token *credentials_decode_token(Arena *arena, Blob bytes, GError **error);
Blob credentials_encode_token(Arena *arena, const Pb__Token *token);

/* Writes format 0, which every version of Hadoop reads. */
Blob credentials_encode(Arena *arena, const Pb__Credentials *credentials);

/* The first token of a kind, or NULL. */
const Pb__Token *credentials_find_token(const Pb__Credentials *credentials, const char *kind);

/* Adds a token under its service as alias, in place of any that has that alias. */
void credentials_put_token(Arena *arena, Pb__Credentials *credentials, Pb__Token *token);
