/* hadoop-policy.xml: who may use each protocol at all, and from where. */
#pragma once

#include "rpc/server.h"

/*
 * Reads the file over the other ones, and resolves its hosts, so it BLOCKS. NULL if `findings` got
 * an error. `roles` says whose protocols count.
 */
ServicePolicy *service_policy_examine(const Conf *conf, Role roles, Findings *findings);

/* The same, for a daemon: it logs the warnings. */
ServicePolicy *service_policy_load(const Conf *conf, Role roles, GError **error);

/* NULL is allowed. */
void service_policy_free(ServicePolicy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ServicePolicy, service_policy_free)

/* Takes over `newer`. Open connections are judged again at their next call. */
void service_policy_replace(ServicePolicy *policy, ServicePolicy *newer);

/* It changes with each replacement. */
unsigned service_policy_edition(const ServicePolicy *policy);

/* Whether the next function needs the caller's groups. */
bool service_policy_names_groups(const ServicePolicy *policy, const RpcProtocol *protocol);

/* Fails with ERROR_DENIED, or ERROR_UNREACHABLE for want of groups, and names the setting. */
bool service_policy_check(const ServicePolicy *policy, const RpcProtocol *protocol,
                          const RpcCaller *caller, GError **error);
