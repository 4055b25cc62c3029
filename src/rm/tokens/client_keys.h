/*
 * Under Kerberos, each attempt has a key that its master is given and its record keeps. It signs
 * the tokens with which clients log in to that master, as MapReduce's do.
 */
#pragma once

#include "model/app.h"
#include "proto/codec.h"
#include "proto/tokens.pb-c.h"
#include "rm/context.h"

/* Made at its first use. Empty without Kerberos, and once the attempt has ended. */
Blob client_key_of(const ResourceManager *rm, Attempt *attempt);

/* NULL while no master could have that key. */
Pb__Token *client_token_for(const ResourceManager *rm, Attempt *attempt, const char *user,
                            Arena *arena);

/* For SavedAttempt.credentials, and from there. */
Blob client_key_save(const ResourceManager *rm, Attempt *attempt, Arena *arena);
void client_key_restore(Attempt *attempt, Blob credentials);
