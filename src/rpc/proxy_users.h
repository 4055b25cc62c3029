/* Who may call on behalf of whom, and from where: hadoop.proxyuser.NAME.{users,groups,hosts}. */
#pragma once

#include "conf/conf.h"
#include "rpc/server.h"

typedef struct ProxyUsers ProxyUsers;

/* It blocks, to resolve hosts' names. A host that it cannot make out is logged, and left out. */
ProxyUsers *proxy_users_load(const Conf *conf, Role role);

/* NULL is allowed. */
void proxy_users_free(ProxyUsers *proxies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProxyUsers, proxy_users_free)

/* For a caller with a real_user. Fails with ERROR_DENIED, and names the setting. */
bool proxy_users_check(const ProxyUsers *proxies, const RpcCaller *caller, GError **error);

/*
 * The same, but it fails only where no groups of the user could help. It comes before those are
 * looked up, or anyone could have any number of users looked up by claiming to act for them.
 */
bool proxy_users_screen(const ProxyUsers *proxies, const RpcCaller *caller, GError **error);

/* Either of those. */
typedef bool (*ProxyCheck)(const ProxyUsers *proxies, const RpcCaller *caller, GError **error);
