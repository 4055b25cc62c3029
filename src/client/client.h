/*
 * Calls to the active ResourceManager, or to a NodeManager. A call that gets no answer, or a
 * standby's, is sent again as retry.h says. So a peer may see it twice.
 */
#pragma once

#include "client/retry.h"
#include "core/arena.h"
#include "rpc/client.h"

typedef struct Client Client;

/*
 * `resolver` outlives a client, as does `security`, which may be NULL. Nothing of `conf` is kept,
 * and tokens are copied.
 */

/* The resource tracker, as a NodeManager calls it. */
Client *client_for_tracker(Loop *loop, Resolver *resolver, const Conf *conf,
                           const RpcSecurity *security);

/* The client protocol, for someone who is waiting at a terminal. */
Client *client_for_command(Loop *loop, Resolver *resolver, const Conf *conf,
                           const RpcSecurity *security);

/* The same for the administrators' protocol. */
Client *client_for_admin(Loop *loop, Resolver *resolver, const Conf *conf,
                         const RpcSecurity *security);

/* The scheduler, and one NodeManager, as an application's master calls them. */
Client *client_for_master(Loop *loop, Resolver *resolver, const Conf *conf,
                          const RpcSecurity *security, const Pb__Token *token);
Client *client_for_node(Loop *loop, Resolver *resolver, const Conf *conf,
                        const RpcSecurity *security, const HostPort *address,
                        const Pb__Token *token);

/* Unanswered calls get no callback. It may be called from a callback. NULL is allowed. */
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/*
 * For whom this process calls, as in Hadoop: $HADOOP_PROXY_USER, the user of the Kerberos login
 * that has been noted, $HADOOP_USER_NAME, or its user.
 */
const char *client_user(void);
void client_note_login(const RpcSecurity *security);

/* How these clients call a ResourceManager, but for the address. It points into `conf`. */
RpcClientOptions client_options(const RpcProtocol *protocol, const Conf *conf,
                                const RpcSecurity *security);

/* The peer that last answered, or that is being tried. */
const HostPort *client_address(const Client *client);

/* Its index, and the step to the next: for one who reaches the same peers by another protocol. */
guint client_peer(const Client *client);
void client_move_on(Client *client);

/* For the calls made from now on. */
void client_set_patience(Client *client, Patience patience);

/* Replaces the token, for logins from now on. */
void client_set_token(Client *client, const Pb__Token *token);

/*
 * As rpc_client_call(): `request` is not needed after this returns, and `done` runs later, from the
 * loop. It gets ERROR_UNREACHABLE or ERROR_NODE_NOT_READY only once the client has given up, and
 * never ERROR_STANDBY.
 */
void client_call(Client *client, const char *method, const void *request, RpcReplyFunc done,
                 void *data);

/*
 * For a command, outside any callback: runs the loop until the call is over. The reply, of the
 * method's output type, lies in `arena`.
 */
void *client_call_and_wait(Client *client, Arena *arena, const char *method, const void *request,
                           GError **error);

/* For an owner that goes away: the calls made with `data` get no callback, and no further try. */
void client_forget(Client *client, const void *data);

/* Fails every unanswered call, at once, with ERROR_FAILED. Their callbacks must not free it. */
void client_abort(Client *client);
