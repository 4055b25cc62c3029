/*
 * A submitter chooses a token's service. To follow it blindly would let any user make this daemon
 * connect wherever it can reach, and show its Kerberos ticket there. So only those services are
 * called that the operator's configuration names.
 */
#pragma once

#include "conf/conf.h"
#include "proto/tokens.pb-c.h"

/*
 * It BLOCKS, to resolve the configured hosts; the token's own is never resolved. It fails, with
 * ERROR_UNREACHABLE, if the answer depends on one that does not resolve.
 */
bool token_check_service(const Conf *conf, const Pb__Token *token, bool *is_trusted,
                         GError **error);
