/*
 * SASL DIGEST-MD5 (RFC 2831) as Hadoop uses it for tokens: the user name is the identifier in
 * base64, and the password is the token's in base64. Only the quality of protection "auth" is
 * spoken, so what follows the login is neither signed nor encrypted.
 *
 *     server: digest_challenge() ->  client: digest_respond()
 *  -> server: digest_read_response(), digest_verify() ->  client: digest_check_proof()
 *
 * What these return lies in `arena`.
 */
#pragma once

#include "proto/codec.h"

#define DIGEST_MECHANISM "DIGEST-MD5"

/* Hadoop's name for every server that takes tokens, and its realm. The protocol's name is empty. */
#define DIGEST_SERVER_ID "default"

enum {
    DIGEST_MAX_MESSAGE = 4096
};

/* 128 bits in hexadecimal: a nonce, or a hash. */
typedef struct {
    char text[33];
} DigestHex;

/* The directives that matter; any may be NULL. */
typedef struct {
    const char *username;
    const char *realm;
    const char *nonce;
    const char *cnonce;
    const char *nonce_count;
    const char *qop;
    const char *uri;
    const char *response;
    const char *rspauth;
} DigestFields;

/* A challenge with a new nonce, which the server keeps for digest_verify(). */
Blob digest_challenge(Arena *arena, DigestHex *nonce);

/* Also gives the identifier of the token that the client claims to hold. */
bool digest_read_response(Arena *arena, Blob response, DigestFields *fields, Blob *identifier,
                          GError **error);

/* Gives the server's proof that it knows the password too, or fails with ERROR_BAD_TOKEN. */
bool digest_verify(Arena *arena, const DigestFields *fields, const DigestHex *nonce, Blob password,
                   Blob *proof, GError **error);

/* Gives the response, and the proof to expect. */
bool digest_respond(Arena *arena, Blob challenge, Blob identifier, Blob password, Blob *response,
                    DigestHex *expected_proof, GError **error);

bool digest_check_proof(Arena *arena, Blob proof, const DigestHex *expected, GError **error);
