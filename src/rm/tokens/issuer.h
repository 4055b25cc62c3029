/*
 * The ResourceManager's own delegation tokens, with the rules of Hadoop's
 * RMDelegationTokenSecretManager. Every change goes to the journal at once, and whoever answers for
 * one waits for journal_newest_batch(). See docs/delegation-tokens.md.
 */
#pragma once

#include "auth/delegation.h"
#include "rm/context.h"
#include "store/store.h"

typedef struct Issuer Issuer;

Issuer *issuer_new(ResourceManager *rm);
void issuer_free(Issuer *issuer); /* NULL is allowed */

/* Takes up what the store had. A damaged record is logged, and left where it is. */
void issuer_recover(Issuer *issuer, const StoredTokens *stored);

/* Removes the tokens and keys that have expired, as its timer does. */
void issuer_sweep(Issuer *issuer);

/* ---- Logins ---- */

/*
 * For a login over RPC: gives the password that the holder has yet to prove that it knows, and in
 * `arena` whom the token stands for. Fails with ERROR_BAD_TOKEN if it is unknown or has expired.
 */
bool issuer_look_up(Issuer *issuer, Arena *arena, Blob identifier, DelegationClaims *claims,
                    Password *password, GError **error);

/* For a login over HTTP: the same for a whole token in Hadoop's URL form, password included. */
bool issuer_verify_text(Issuer *issuer, Arena *arena, const char *text, DelegationClaims *claims,
                        GError **error);

/* ---- Changes. The caller has seen to it that nobody asks who logged in with a token. ---- */

typedef struct {
    const char *user;           /* the short name */
    const char *principal;      /* the whole one */
    const char *real_principal; /* who calls on that user's behalf, or NULL */
} Requester;

typedef struct {
    Pb__Token *token; /* its service is empty: clients fill it in themselves */
    DelegationClaims claims;
    int64_t expiry_time;
} IssuedToken;

/* `renewer` is a principal, a short name or "". The result lies in `arena`. */
bool issuer_issue(Issuer *issuer, Arena *arena, const Requester *requester, const char *renewer,
                  IssuedToken *issued, GError **error);

/*
 * A NULL `requester` is this daemon, for an application that holds the token. These fail with
 * ERROR_BAD_TOKEN, with ERROR_DENIED, or with ERROR_UNREACHABLE while the store is away.
 */
bool issuer_renew(Issuer *issuer, const Requester *requester, const Pb__Token *token,
                  int64_t *expiry_time, GError **error);
bool issuer_cancel(Issuer *issuer, const Requester *requester, const Pb__Token *token,
                   GError **error);
