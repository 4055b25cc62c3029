/* Who may call on behalf of whom, and from where: hadoop.proxyuser.NAME.{users,groups,hosts}. */
#pragma once

#include "conf/conf.h"
#include "rpc/server.h"

typedef struct ProxyUsers ProxyUsers;

/* It blocks, to resolve hosts' names. A host that it cannot make out is logged, and left out. */
ProxyUsers *proxy_users_load(const Conf *conf, Role role);

/* NULL is allowed. */
void proxy_users_free(ProxyUsers *proxies);

/* For a caller with a real_user. Fails with ERROR_DENIED, and names the setting. */
bool proxy_users_check(const ProxyUsers *proxies, const RpcCaller *caller, GError **error);
