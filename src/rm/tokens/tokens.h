/*
 * Tokens that outlive a call. Those of masters, nodes and containers are in auth/.
 *
 * The ResourceManager's own delegation tokens:
 *   issuer        the rules: who may get, renew and cancel one
 *   ledger        the tokens and their keys, in memory and in the store
 *   service       the RPC methods; rm/rest/tokens.c has the routes
 *
 * The tokens that applications bring:
 *   renewer       applications: their admission, and their end
 *   holding       which application holds which token
 *   renewal       one token, however many hold it
 *   system_token  new HDFS tokens, for an application's nodes
 *   errand        the calls to issuers, on workers; with `trust` and `dtutil`
 *
 * client_keys has the key with which clients log in to a master.
 */
#pragma once
