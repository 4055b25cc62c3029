/*
 * SASL DIGEST-MD5 (RFC 2831) as Hadoop uses it for tokens, in both roles and at all three levels of
 * protection. The only cipher is 3DES, which is also Java's first choice.
 *
 *     server: digest_md5_challenge() ->  client: digest_md5_respond()
 *  -> server: digest_md5_read_response(), digest_md5_verify() ->  client: digest_md5_check_proof()
 *
 * Passwords are given as bytes, and enter the hashes in base64. What is returned lies in `arena`.
 */
#pragma once

#include "auth/sasl_layer.h"

#define DIGEST_MD5_MECHANISM "DIGEST-MD5"

enum {
    DIGEST_MD5_MAX_MESSAGE = 4096
};

/* One login, on one side. */
typedef struct DigestMd5 DigestMd5;

/*
 * `protocol` and `server` make the digest-uri, and outlive the result. For RPC they are "" and
 * "default"; for HDFS's data transfer, "hdfs" and "0".
 */
DigestMd5 *digest_md5_new(const char *protocol, const char *server, Protections protections);
void digest_md5_free(DigestMd5 *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DigestMd5, digest_md5_free)

/* In place of its random nonce, 32 characters: only to replay an exchange that was recorded. */
void digest_md5_set_nonce(DigestMd5 *digest, const char *nonce);

Blob digest_md5_challenge(DigestMd5 *digest, Arena *arena);

/* The name that the client claims, which for a token is its identifier in base64; or NULL. */
const char *digest_md5_read_response(DigestMd5 *digest, Blob response, GError **error);

/* Gives the server's proof that it knows the password too, or fails with ERROR_BAD_TOKEN. */
bool digest_md5_verify(DigestMd5 *digest, Arena *arena, Blob password, Blob *proof, GError **error);

bool digest_md5_respond(DigestMd5 *digest, Arena *arena, Blob challenge, const char *user_name,
                        Blob password, Blob *response, GError **error);

bool digest_md5_check_proof(DigestMd5 *digest, Blob proof, GError **error);

/* These two are for after digest_md5_verify() or digest_md5_check_proof() has succeeded. */
SaslProtection digest_md5_protection(const DigestMd5 *digest);

/* For the caller to free; NULL at PROTECTION_AUTHENTICATION. It may outlive `digest`. */
SaslLayer *digest_md5_new_layer(const DigestMd5 *digest);
