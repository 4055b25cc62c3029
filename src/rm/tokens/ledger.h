/* The delegation tokens that are out and the keys that signed them, in memory and in the store. */
#pragma once

#include "auth/delegation.h"
#include "rm/context.h"
#include "store/store.h"

typedef struct TokenLedger TokenLedger;

typedef struct {
    GBytes *identifier;
    Password password;
    char *owner;
    int32_t number;
    int64_t expiry_time;
} LiveToken;

TokenLedger *token_ledger_new(ResourceManager *rm);
void token_ledger_free(TokenLedger *ledger);

void token_ledger_recover(TokenLedger *ledger, const StoredTokens *stored);

/* Gives `claims` the next number and a key, which is a new one if the last has had its time. */
LiveToken *token_ledger_add(TokenLedger *ledger, DelegationClaims *claims, int64_t expiry_time);

/* The token with that number, if it has that very identifier. It may have expired. */
LiveToken *token_ledger_find(const TokenLedger *ledger, int32_t number, Blob identifier);

void token_ledger_extend(TokenLedger *ledger, LiveToken *token, int64_t expiry_time);
void token_ledger_remove(TokenLedger *ledger, LiveToken *token);
void token_ledger_remove_expired(TokenLedger *ledger, int64_t now);

int64_t token_ledger_count(const TokenLedger *ledger);
int64_t token_ledger_count_of(const TokenLedger *ledger, const char *owner);
