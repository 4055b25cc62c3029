/*
 * The ResourceManager's own delegation tokens, with the rules of Hadoop's
 * RMDelegationTokenSecretManager. Every change goes to the journal at once, and whoever answers for
 * one waits for journal_newest_batch(). See docs/delegation-tokens.md.
 */
#pragma once

#include "auth/delegation.h"
#include "rm/context.h"

typedef struct Issuer Issuer;

Issuer *issuer_new(ResourceManager *rm);
void issuer_free(Issuer *issuer); /* NULL is allowed */

/*
 * For a login over RPC: gives the password that the holder has yet to prove that it knows, and in
 * `arena` whom the token stands for. Fails with ERROR_BAD_TOKEN if it is unknown or has expired.
 */
bool issuer_look_up(Issuer *issuer, Arena *arena, Blob identifier, DelegationClaims *claims,
                    Password *password, GError **error);

/* For a login over HTTP: the same for a whole token in Hadoop's URL form, password included. */
bool issuer_verify_text(Issuer *issuer, Arena *arena, const char *text, DelegationClaims *claims,
                        GError **error);
