/* One call on a server: its method, its request, the access rule, the handler and the answer. */
#include "os/refusals.h"
#include "proto/build.h"
#include "rpc/policy.h"
#include "rpc/proxy_users.h"
#include "rpc/server_parts.h"

#include <inttypes.h>
#include <string.h>

/* It lies in its own arena. */
typedef struct {
    RpcCall visible;        /* first, so that a handler's pointer is also one to the whole */
    Connection *connection; /* NULL once that has closed */
    int32_t id;
    RpcService service;
    const RpcMethod *method;
    Blob encoded_reply;  /* counts if visible.reply is NULL */
    RpcObserver observe; /* the server's, which may be gone by the time of the answer */
    void *observer_data;

    bool is_waiting;  /* it has outlived its frame, and owns its arena */
    Link link;        /* in Connection.waiting_calls, or RpcServer.orphaned_calls */
    size_t held;      /* by its arena, when it last began to wait */
    Orphans *orphans; /* where that counts once its connection has closed; or NULL */
    GroupsLookup *lookup;
    bool is_deferred;
} Call;

static const char *const NO_GROUPS[] = {NULL};

static void stop_waiting(Call *call)
{
    link_remove(&call->link);
    if (call->connection != NULL) {
        call->connection->waiting_count--;
        call->connection->waiting_bytes -= call->held;
    } else if (call->orphans != NULL) {
        orphans_remove(call->orphans, &call->visible.caller, call->held);
    }
    arena_free(call->visible.arena);
}

static void answer(Call *call, const GError *error)
{
    if (call->observe != NULL && call->method != NULL) {
        call->observe(&call->visible, call->method->name, error, call->observer_data);
    }
    Connection *connection = call->connection;
    if (connection != NULL && error != NULL) {
        connection_reply_error(connection, call->id, error);
    } else if (connection != NULL) {
        connection_reply(connection, call->id, call->visible.reply, call->encoded_reply);
    }
    if (call->is_waiting) {
        stop_waiting(call);
    }
}

static void start_waiting(Call *call)
{
    Connection *connection = call->connection;
    if (!call->is_waiting) {
        call->is_waiting = true;
        connection->server->arena = arena_new();
        list_append(&connection->waiting_calls, &call->link);
        connection->waiting_count++;
    }
    if (connection != NULL) {
        connection->waiting_bytes -= call->held;
        call->held = arena_trim(call->visible.arena);
        connection->waiting_bytes += call->held;
    }
}

static bool check_proxy(const Call *call, ProxyCheck check, GError **error)
{
    const RpcServerOptions *options = &call->connection->server->options;
    const RpcCaller *caller = &call->visible.caller;
    if (caller->real_user == NULL || caller->login == RPC_LOGIN_TOKEN) {
        return true; /* a token's real user was judged when it asked for the token */
    }
    return options->proxy_users != NULL
               ? check(options->proxy_users(options->admit_data), caller, error)
               : fail(error, ERROR_DENIED, "nobody may call this port on behalf of another");
}

static bool is_admitted(const Call *call)
{
    const Connection *connection = call->connection;
    const ServicePolicy *policy = connection->server->options.policy;
    return policy == NULL || (connection->admitted_to == call->service.protocol &&
                              connection->admitted_by == service_policy_edition(policy));
}

static bool check_policy(const Call *call, GError **error)
{
    if (is_admitted(call)) {
        return true;
    }
    Connection *connection = call->connection;
    const ServicePolicy *policy = connection->server->options.policy;
    if (!service_policy_check(policy, call->service.protocol, &call->visible.caller, error)) {
        return false;
    }
    connection->admitted_to = call->service.protocol;
    connection->admitted_by = service_policy_edition(policy);
    return true;
}

static void log_refused(const Call *call, const GError *error)
{
    HostPort peer = socket_address_numeric(&call->visible.caller.address);
    log_refusal(peer.host, "refusing %s from %s: %s", call->method->name,
                host_port_text(&peer).text, error->message);
}

static bool check_caller(const Call *call, GError **error)
{
    if (check_proxy(call, proxy_users_check, error) && check_policy(call, error)) {
        return true;
    }
    log_refused(call, *error);
    return false;
}

static bool check_admin(const Call *call, GError **error)
{
    const RpcCaller *caller = &call->visible.caller;
    if ((call->method->access & RPC_ADMINS) != 0 &&
        !call->service.is_admin(caller, call->service.data)) {
        return fail(error, ERROR_DENIED, "%s may not call %s, which is for yarn.admin.acl",
                    caller->user, call->method->name);
    }
    return true;
}

static bool find_data(Call *call, GError **error)
{
    const RpcService *service = &call->service;
    if (service->find_data == NULL) {
        return true;
    }
    call->visible.data = service->find_data(service->data, error);
    return call->visible.data != NULL;
}

static void run(Call *call)
{
    g_autoptr(GError) error = NULL;
    bool succeeded = check_caller(call, &error) && check_admin(call, &error) &&
                     find_data(call, &error) && call->method->handler(&call->visible, &error);
    g_assert(succeeded == (error == NULL));
    bool (*postpone)(RpcCall *, const GError *) = call->service.postpone;
    if (succeeded ? !call->is_deferred : postpone == NULL || !postpone(&call->visible, error)) {
        answer(call, error);
    }
}

static void run_with_groups(const char *const *names, void *data)
{
    Call *call = data;
    size_t count = g_strv_length((char **)names);
    const char **copies = arena_array(call->visible.arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        copies[i] = arena_strdup(call->visible.arena, names[i]);
    }
    RpcCaller *caller = &call->visible.caller;
    caller->groups = copies;
    caller->standing = groups_standing(call->connection->server->options.groups, caller->user);
    call->lookup = NULL;
    run(call);
}

static void find_groups_and_run(Call *call)
{
    Groups *groups = call->connection->server->options.groups;
    const char *user = call->visible.caller.user;
    const char *const *names = groups_known(groups, user);
    if (names != NULL) {
        run_with_groups(names, call);
        return;
    }
    g_autoptr(GError) error = NULL;
    if (!check_proxy(call, proxy_users_screen, &error)) {
        log_refused(call, error);
        answer(call, error);
        return;
    }
    call->lookup = groups_lookup(groups, user, run_with_groups, call, &error);
    if (call->lookup == NULL) {
        answer(call, error);
        return;
    }
    call->visible.request_bytes = blob_copy(call->visible.arena, call->visible.request_bytes);
    start_waiting(call);
}

static const RpcService *find_service(const RpcServer *server, const char *protocol)
{
    for (guint i = 0; i < server->services->len; i++) {
        const RpcService *service = &g_array_index(server->services, RpcService, i);
        if (strcmp(service->protocol->name, protocol) == 0) {
            return service;
        }
    }
    return NULL;
}

static bool find_method(Call *call, const Pb__IpcMethod *wanted, GError **error)
{
    const RpcService *service = find_service(call->connection->server, wanted->protocol);
    if (service == NULL || wanted->protocol_version != IPC_PROTOCOL_VERSION) {
        return fail(error, ERROR_NO_SUCH_METHOD,
                    "this port does not serve version %" PRIu64 " of the protocol %.200s",
                    wanted->protocol_version, wanted->protocol);
    }
    for (const RpcMethod *method = service->methods; method->name != NULL; method++) {
        if (strcmp(method->name, wanted->name) == 0) {
            call->service = *service;
            call->method = method;
            return true;
        }
    }
    /* Not ERROR_NO_SUCH_METHOD: its class is an IOException, on which a client would fail over. */
    return fail(error, ERROR_UNSUPPORTED, "Weft does not support the method %.200s of %s",
                wanted->name, wanted->protocol);
}

static bool read_request(Call *call, Blob body, GError **error)
{
    RpcCall *visible = &call->visible;
    const Pb__IpcMethod *wanted = frame_take(visible->arena, ipc_method, &body, error);
    if (wanted == NULL || !find_method(call, wanted, error) ||
        !proto_take_delimited(&body, &visible->request_bytes, error)) {
        return false;
    }
    const ProtobufCMethodDescriptor *types =
        rpc_protocol_method(call->service.protocol, call->method->name);
    visible->data = call->service.data;
    visible->reply = proto_new_as(visible->arena, types->output);
    if ((call->method->access & RPC_UNDECODED) != 0) {
        return true;
    }
    visible->request = proto_decode_as(visible->arena, types->input, visible->request_bytes, error);
    return visible->request != NULL;
}

static const char *full_name(Arena *arena, const Identity *identity, const char *name)
{
    return identity->full != NULL ? arena_strdup(arena, identity->full) : name;
}

/* A copy, since the call may outlive the connection. */
static RpcCaller caller_of(const Connection *connection, Arena *arena)
{
    RpcCaller caller = {
        .user = arena_strdup(arena, connection->user.name),
        .real_user = arena_strdup(arena, connection->real_user.name),
        .groups = NO_GROUPS,
        .token = connection->token,
        .address = connection->address,
        .login = connection->way,
    };
    caller.principal = full_name(arena, &connection->user, caller.user);
    caller.real_principal = full_name(arena, &connection->real_user, caller.real_user);
    caller.token.user = arena_strdup(arena, connection->token.user);
    caller.token.node = arena_strdup(arena, connection->token.node);
    return caller;
}

static bool needs_groups(const Call *call)
{
    const Connection *connection = call->connection;
    const RpcServerOptions *options = &connection->server->options;
    return (call->method->access & (RPC_BY_ACL | RPC_ADMINS)) != 0 ||
           (connection->real_user.name != NULL && options->proxy_users != NULL) ||
           (!is_admitted(call) &&
            service_policy_names_groups(options->policy, call->service.protocol));
}

static bool check_room(const Call *call, GError **error)
{
    return (call->method->access & RPC_IMMEDIATE) != 0 ||
           orphans_check_room(call->connection->server->orphans, &call->visible.caller,
                              arena_used(call->visible.arena), error);
}

void call_start(Connection *connection, int32_t call_id, Blob body)
{
    Arena *arena = connection->server->arena;
    Call *call = arena_alloc(arena, sizeof *call);
    *call = (Call){
        .visible = {.arena = arena, .caller = caller_of(connection, arena)},
        .connection = connection,
        .id = call_id,
        .observe = connection->server->options.observe,
        .observer_data = connection->server->options.admit_data,
    };
    g_autoptr(GError) error = NULL;
    if (!read_request(call, body, &error) || !check_room(call, &error)) {
        answer(call, error);
    } else if (needs_groups(call)) {
        find_groups_and_run(call);
    } else {
        run(call);
    }
}

void calls_abandon(Connection *connection)
{
    list_for_each (&connection->waiting_calls, Call, link, call) {
        link_remove(&call->link);
        call->connection = NULL;
        if (call->lookup != NULL) { /* no handler has seen it, so no one else will free it */
            groups_lookup_cancel(call->lookup);
            arena_free(call->visible.arena);
        } else {
            list_append(&connection->server->orphaned_calls, &call->link);
            call->orphans = connection->server->orphans;
            orphans_add(call->orphans, &call->visible.caller, call->held);
        }
    }
}

void calls_disown(RpcServer *server)
{
    list_for_each (&server->orphaned_calls, Call, link, call) {
        link_remove(&call->link);
        call->orphans = NULL;
    }
}

void rpc_call_reply_encoded(RpcCall *call, Blob reply)
{
    call->reply = NULL;
    ((Call *)call)->encoded_reply = reply;
}

void rpc_call_defer(RpcCall *call)
{
    g_assert((((Call *)call)->method->access & RPC_IMMEDIATE) == 0);
    ((Call *)call)->is_deferred = true;
    start_waiting((Call *)call);
}

void rpc_call_finish(RpcCall *call, const GError *error)
{
    g_assert(((Call *)call)->is_deferred);
    answer((Call *)call, error);
}

void rpc_call_resume(RpcCall *call)
{
    Call *whole = (Call *)call;
    g_assert(whole->is_deferred && call->request != NULL);
    whole->is_deferred = false;
    if (whole->connection == NULL) {
        whole->observe = NULL; /* nothing has been done */
        answer(whole, NULL);
        return;
    }
    call->reply = proto_new_as(call->arena, ((const ProtobufCMessage *)call->reply)->descriptor);
    if (call->caller.groups == NO_GROUPS && needs_groups(whole)) { /* by a new policy */
        call->request_bytes = (Blob){0};
        find_groups_and_run(whole);
    } else {
        run(whole);
    }
}
