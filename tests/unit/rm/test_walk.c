/* Every method of every port of a Kerberised ResourceManager, as every kind of caller. */
#include "kdc.h"
#include "proto/admin.pb-c.h"
#include "proto/ha.pb-c.h"
#include "rm/services.h"
#include "site.h"
#include "test.h"

#define RM "yarn.resourcemanager."

typedef enum {
    WHO_NOBODY, /* has no login, and gives the administrator's name */
    WHO_STRANGER,
    WHO_VIEWER,   /* is in the application's view ACL */
    WHO_MODIFIER, /* is in its modify ACL */
    WHO_OWNER,
    WHO_ADMIN,
    WHO_NODE,
    WHO_MASTER, /* has only the application's token */
    WHO_COUNT,
} Who;

static const char *const PRINCIPALS[WHO_COUNT] = {
    [WHO_STRANGER] = "bob", [WHO_VIEWER] = "vera", [WHO_MODIFIER] = "mona",
    [WHO_OWNER] = "alice",  [WHO_ADMIN] = "olga",  [WHO_NODE] = "nm/localhost",
};

enum {
    OWNER = 1 << WHO_OWNER,
    ADMINS = 1 << WHO_ADMIN,
    NODES = 1 << WHO_NODE,
    MASTERS = 1 << WHO_MASTER,
    VIEWERS = OWNER | ADMINS | 1 << WHO_VIEWER,
    MODIFIERS = OWNER | ADMINS | 1 << WHO_MODIFIER,
    USERS = VIEWERS | MODIFIERS | NODES | 1 << WHO_STRANGER,
};

/* As docs/kerberos.md states them. */
static const struct {
    const char *method;
    unsigned callers;
} RULES[] = {
    {"getNewApplication", USERS},
    {"submitApplication", MODIFIERS}, /* whom the queue admits */
    {"forceKillApplication", MODIFIERS},
    {"failApplicationAttempt", MODIFIERS},
    {"moveApplicationAcrossQueues", MODIFIERS},
    {"updateApplicationPriority", MODIFIERS},
    {"updateApplicationTimeouts", MODIFIERS},
    {"signalToContainer", MODIFIERS},
    {"getApplicationReport", USERS},
    {"getApplications", USERS},
    {"getApplicationAttemptReport", VIEWERS},
    {"getApplicationAttempts", VIEWERS},
    {"getContainerReport", VIEWERS},
    {"getContainers", VIEWERS},
    {"getClusterMetrics", USERS},
    {"getClusterNodes", USERS},
    {"getQueueInfo", USERS},
    {"getQueueUserAcls", USERS},
    {"getResourceTypeInfo", USERS},
    {"getClusterNodeLabels", USERS},
    {"getNodeToLabels", USERS},
    {"getLabelsToNodes", USERS},
    {"getDelegationToken", USERS},
    {"renewDelegationToken", OWNER}, /* who is also its renewer here */
    {"cancelDelegationToken", OWNER},

    {"registerApplicationMaster", MASTERS},
    {"allocate", MASTERS},
    {"finishApplicationMaster", MASTERS},

    {"registerNodeManager", NODES},
    {"nodeHeartbeat", NODES},
    {"unRegisterNodeManager", NODES},

    {"refreshQueues", ADMINS},
    {"refreshClusterMaxPriority", ADMINS},
    {"refreshNodes", ADMINS},
    {"checkForDecommissioningNodes", ADMINS},
    {"updateNodeResource", ADMINS},
    {"refreshNodesResources", ADMINS},
    {"addToClusterNodeLabels", ADMINS},
    {"removeFromClusterNodeLabels", ADMINS},
    {"replaceLabelsOnNodes", ADMINS},
    {"refreshAdminAcls", ADMINS},
    {"refreshServiceAcls", ADMINS},
    {"refreshSuperUserGroupsConfiguration", ADMINS},
    {"refreshUserToGroupsMappings", ADMINS},
    {"getGroupsForUser", USERS},

    {"getServiceStatus", ADMINS},
    {"monitorHealth", ADMINS},
    {"transitionToActive", ADMINS},
    {"transitionToStandby", ADMINS},
};

typedef struct {
    Site *site;
    RpcSecurity *securities[WHO_COUNT];
    Pb__AppId *app; /* runs, with one container */
    Pb__ContainerId *container;
    Pb__Token *master_token;
    int nodes;
} Walk;

static void become(Walk *walk, Who who)
{
    walk->site->security = walk->securities[who];
    walk->site->user = PRINCIPALS[WHO_ADMIN];
}

static void log_everyone_in(Walk *walk, const Conf *conf)
{
    for (Who who = WHO_STRANGER; who < WHO_COUNT; who++) {
        g_autoptr(KerberosLogin) login = who != WHO_MASTER ? kdc_login(PRINCIPALS[who]) : NULL;
        walk->securities[who] = rpc_security_new(conf, login, NULL);
    }
}

static void *transition_request(Arena *arena)
{
    Pb__TransitionRequest *request = proto_new(arena, transition_request);
    request->cause = proto_new_as(arena, &pb__transition_request__cause__descriptor);
    return request;
}

static void activate(Walk *walk)
{
    Site *site = walk->site;
    become(walk, WHO_ADMIN);
    site_call_by(site, PORT_ADMIN, &RPC_HA_PROTOCOL, NULL, "transitionToActive",
                 transition_request(site->arena));
    g_assert_no_error(site->error);
    site->rm = site->daemon->rm;
}

static void configure(Site *site, const char *admins)
{
    site_configure(site, "capacity-scheduler.xml",
                   PAIRS(CAPACITY_PREFIX "maximum-am-resource-percent", "1",
                         CAPACITY_PREFIX "root.queues", "default",
                         CAPACITY_PREFIX "root.default.capacity", "100",
                         CAPACITY_PREFIX "root.acl_administer_queue", " ",
                         CAPACITY_PREFIX "root.acl_submit_applications", "alice,mona,olga"));
    site_configure(
        site, "yarn-site.xml",
        PAIRS("hadoop.security.authentication", "kerberos", "hadoop.rpc.protection", "privacy",
              "hadoop.security.authorization", "true", "yarn.acl.enable", "true", "yarn.admin.acl",
              admins, "hadoop.proxyuser.bob.users", "alice", "hadoop.proxyuser.bob.hosts",
              "127.0.0.1", RM "principal", "rm/localhost", RM "keytab", kdc_keytab(),
              "yarn.nodemanager.principal", "nm/_HOST@" KDC_REALM, RM "ha.enabled", "true",
              RM "ha.automatic-failover.enabled", "false", RM "ha.rm-ids", "a,b", RM "ha.id", "a",
              RM "cluster-id", "c", RM "hostname.b", "127.0.0.2", RM "address.a", "127.0.0.1:0",
              RM "scheduler.address.a", "127.0.0.1:0", RM "resource-tracker.address.a",
              "127.0.0.1:0", RM "admin.address.a", "127.0.0.1:0", RM "webapp.address.a",
              "127.0.0.1:0", RM "hostname.a", "127.0.0.1"));
}

static Walk walk_begin(void)
{
    kdc_start();
    for (const char *const *name = PAIRS("vera", "mona", "olga"); *name != NULL; name++) {
        kdc_admin("addprinc -randkey %s\nktadd -k %s %s", *name, kdc_keytab(), *name);
    }
    Walk walk = {.site = site_new()};
    Site *site = walk.site;
    configure(site, "olga");
    g_autoptr(Conf) conf = conf_load(site->directory, ROLE_RESOURCEMANAGER, &site->error);
    g_assert_no_error(site->error);
    site->daemon = rm_daemon_new(site->loop, conf, &site->error);
    g_assert_no_error(site->error);
    log_everyone_in(&walk, conf);
    activate(&walk);
    return walk;
}

static void walk_end(Walk *walk)
{
    site_free(walk->site);
    for (Who who = 0; who < WHO_COUNT; who++) {
        rpc_security_free(walk->securities[who]);
    }
}

static void add_acl(Arena *arena, Pb__AppSpec *spec, Pb__AppAcl__Access access, const char *acl)
{
    Pb__AppAcl *entry = proto_new(arena, app_acl);
    proto_set(entry, access, access);
    entry->acl = acl;
    proto_append(arena, spec->master_launch, acls, entry);
}

static void submit_app(Walk *walk)
{
    Site *site = walk->site;
    become(walk, WHO_NODE);
    site_add_node(site, ++walk->nodes);
    become(walk, WHO_OWNER);
    Pb__AppSpec *spec = site_new_spec(site);
    add_acl(site->arena, spec, PB__APP_ACL__ACCESS__VIEW, PRINCIPALS[WHO_VIEWER]);
    add_acl(site->arena, spec, PB__APP_ACL__ACCESS__MODIFY, PRINCIPALS[WHO_MODIFIER]);
    g_assert_true(site_submit(site, spec));
    walk->app = spec->app;
}

/* Whatever the last call has done to its own, this is a new application on a new node. */
static void start_app(Walk *walk)
{
    Site *site = walk->site;
    submit_app(walk);
    walk->master_token = site_report(site, walk->app)->master_token;
    g_assert_nonnull(
        site_call_as_master(site, walk->master_token, "registerApplicationMaster", NULL));
    const Pb__AllocateReply *reply = site_allocate(site, walk->master_token, 0, 1);
    g_assert_cmpuint(reply->n_granted, ==, 1);
    walk->container = reply->granted[0]->id;
}

static Pb__Token *new_delegation_token(Walk *walk)
{
    Pb__NewTokenRequest *request = proto_new(walk->site->arena, new_token_request);
    request->renewer = PRINCIPALS[WHO_OWNER];
    const Pb__NewTokenReply *reply =
        site_call(walk->site, PORT_CLIENT, "getDelegationToken", request);
    g_assert_no_error(walk->site->error);
    return reply->token;
}

/* It names the application wherever it can, and has whatever else is required. */
static void *make_message(Walk *walk, const ProtobufCMessageDescriptor *type)
{
    if (type == &pb__app_id__descriptor) {
        return walk->app;
    }
    if (type == &pb__attempt_id__descriptor) {
        return walk->container->attempt;
    }
    if (type == &pb__container_id__descriptor) {
        return walk->container;
    }
    if (type == &pb__token__descriptor) {
        return new_delegation_token(walk);
    }
    void *message = proto_new_as(walk->site->arena, type);
    for (unsigned i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        bool is_required = field->label == PROTOBUF_C_LABEL_REQUIRED;
        bool is_id = field->label == PROTOBUF_C_LABEL_OPTIONAL &&
                     g_strv_contains(PAIRS("app", "attempt", "container"), field->name);
        if (field->type == PROTOBUF_C_TYPE_MESSAGE && (is_required || is_id)) {
            G_STRUCT_MEMBER(void *, message, field->offset) = make_message(walk, field->descriptor);
        } else if (field->type == PROTOBUF_C_TYPE_STRING && is_required) {
            G_STRUCT_MEMBER(const char *, message, field->offset) = "default";
        }
    }
    return message;
}

static void *make_request(Walk *walk, const ProtobufCMessageDescriptor *type)
{
    Arena *arena = walk->site->arena;
    become(walk, WHO_OWNER);
    void *request = make_message(walk, type);
    if (type == &pb__submit_request__descriptor) {
        proto_set((Pb__SubmitRequest *)request, spec,
                  proto_encode(arena, site_new_spec(walk->site)));
    } else if (type == &pb__timeouts_request__descriptor) {
        proto_append(arena, (Pb__TimeoutsRequest *)request, expiries, proto_new(arena, expiry));
    } else if (type == &pb__signal_request__descriptor) {
        ((Pb__SignalRequest *)request)->command = PB__SIGNAL_REQUEST__COMMAND__THREAD_DUMP;
    }
    return request;
}

static unsigned rule_for(const char *method)
{
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++) {
        if (g_str_equal(RULES[i].method, method)) {
            return RULES[i].callers;
        }
    }
    g_error("state who may call %s, here and in docs/kerberos.md", method);
}

static void try_method(Walk *walk, Port port, const RpcProtocol *protocol, const char *method)
{
    Site *site = walk->site;
    unsigned callers = rule_for(method);
    for (Who who = 0; who < WHO_COUNT; who++) {
        const void *request = make_request(walk, rpc_protocol_method(protocol, method)->input);
        become(walk, who);
        site_call_by(site, port, protocol, who == WHO_MASTER ? walk->master_token : NULL, method,
                     request);
        /* Where callers differ only in who they are, a refusal shows that the check was reached. */
        ErrorCode code = site->error != NULL ? error_code(site->error) : ERROR_CODE_COUNT;
        bool is_refused = code == ERROR_DENIED || code == ERROR_BAD_TOKEN;
        if (is_refused != ((callers & 1U << who) == 0) || code == ERROR_UNREACHABLE) {
            g_error("%s, by caller %d: %s", method, who,
                    site->error != NULL ? site->error->message : "it succeeded");
        }
        if (!site->daemon->is_serving) {
            activate(walk);
        }
        if (!is_refused && (callers == MODIFIERS || port == PORT_MASTER)) {
            start_app(walk);
        }
    }
}

TEST(walk, each_method_admits_whom_its_rule_says)
{
    static const struct {
        Port port;
        const RpcProtocol *protocol;
        const RpcMethod *methods;
    } SERVICES[] = {
        {PORT_CLIENT, &RPC_CLIENT_PROTOCOL, CLIENT_METHODS},
        {PORT_MASTER, &RPC_MASTER_PROTOCOL, MASTER_METHODS},
        {PORT_TRACKER, &RPC_TRACKER_PROTOCOL, TRACKER_METHODS},
        {PORT_ADMIN, &RPC_ADMIN_PROTOCOL, ADMIN_METHODS},
        {PORT_ADMIN, &RPC_HA_PROTOCOL, HA_METHODS},
    };
    Walk walk = walk_begin();
    start_app(&walk);
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(SERVICES); i++) {
        for (const RpcMethod *method = SERVICES[i].methods; method->name != NULL; method++) {
            try_method(&walk, SERVICES[i].port, SERVICES[i].protocol, method->name);
            count++;
        }
    }
    g_assert_cmpuint(count, ==, G_N_ELEMENTS(RULES));
    walk_end(&walk);
}

static void assert_shows(const Pb__AppReport *report, Who who)
{
    g_assert_cmpint(report->master_token != NULL, ==, who == WHO_OWNER);
    g_assert_cmpint(report->usage->used_containers >= 0, ==, (VIEWERS & 1U << who) != 0);
}

TEST(walk, reports_show_details_to_viewers_and_the_token_to_the_owner_alone)
{
    Walk walk = walk_begin();
    Site *site = walk.site;
    submit_app(&walk);
    Pb__QueueRequest *queue = proto_new(site->arena, queue_request);
    queue->name = "default";
    proto_set(queue, with_apps, true);
    for (Who who = WHO_STRANGER; who <= WHO_NODE; who++) {
        become(&walk, who);
        assert_shows(site_report(site, walk.app), who);
        const Pb__AppsReply *all = site_call(site, PORT_CLIENT, "getApplications", NULL);
        assert_shows(all->apps[0], who);
        const Pb__QueueReply *reply = site_call(site, PORT_CLIENT, "getQueueInfo", queue);
        for (size_t i = 0; i < reply->queue->n_apps; i++) {
            assert_shows(reply->queue->apps[i], who);
        }
    }
    walk_end(&walk);
}

TEST(walk, proxies_and_administrators_go_by_their_principals)
{
    Walk walk = walk_begin();
    Site *site = walk.site;
    submit_app(&walk);
    become(&walk, WHO_STRANGER);
    site->real_user = "bob";
    g_assert_null(site_call(site, PORT_ADMIN, "refreshQueues", NULL));
    assert_failed(site, ERROR_DENIED, "bob is not allowed to impersonate olga");
    site->user = "alice";
    assert_shows(site_report(site, walk.app), WHO_OWNER);
    site->real_user = NULL;

    configure(site, "bob");
    become(&walk, WHO_ADMIN);
    g_assert_nonnull(site_call(site, PORT_ADMIN, "refreshAdminAcls", NULL));
    g_assert_null(site_call(site, PORT_ADMIN, "refreshAdminAcls", NULL));
    site->security = site->daemon->security;
    g_assert_nonnull(site_call(site, PORT_ADMIN, "refreshAdminAcls", NULL));
    g_assert_false(access_is_daemon_admin(
        site->daemon, &(Caller){.user = g_get_user_name(), .groups = PAIRS("none")}));
    walk_end(&walk);
}

/* Under Kerberos all nodes are one party, so one of them could have every heartbeat refused. */
TEST(walk, of_a_nodes_calls_only_its_registration_can_be_refused_for_room)
{
    for (const RpcMethod *method = TRACKER_METHODS; method->name != NULL; method++) {
        g_assert_cmpint((method->access & RPC_IMMEDIATE) == 0, ==,
                        g_str_equal(method->name, "registerNodeManager"));
    }
}
