#include "rpc/policy.h"

#include "auth/acl.h"
#include "auth/machine_list.h"
#include "conf/reader.h"
#include "conf/spelling.h"
#include "conf/xml_file.h"
#include "os/log.h"

#include <string.h>

#define POLICY_FILE "hadoop-policy.xml"
#define DEFAULT_STEM "security.service.authorization.default"
#define FALSE_SPACE "(?! )\\p{Z}|[^\\s,]\\t+[^\\s,]"

static const struct {
    const RpcProtocol *protocol;
    const char *stem; /* of its settings' names */
    Role role;
} SERVICES[] = {
    {&RPC_CLIENT_PROTOCOL, "security.applicationclient.protocol", ROLE_RESOURCEMANAGER},
    {&RPC_MASTER_PROTOCOL, "security.applicationmaster.protocol", ROLE_RESOURCEMANAGER},
    {&RPC_TRACKER_PROTOCOL, "security.resourcetracker.protocol", ROLE_RESOURCEMANAGER},
    {&RPC_ADMIN_PROTOCOL, "security.resourcemanager-administration.protocol", ROLE_RESOURCEMANAGER},
    {&RPC_HA_PROTOCOL, "security.ha.service.protocol", ROLE_RESOURCEMANAGER},
    {&RPC_CONTAINER_PROTOCOL, "security.containermanagement.protocol", ROLE_NODEMANAGER},
};

typedef struct {
    const char *setting; /* the one that gave it */
    const char *acl;
    const char *const *hosts;
} Roll;

typedef struct {
    Roll users;
    Roll blocked_users;
    Roll hosts;
    Roll blocked_hosts;
} Rule;

struct ServicePolicy {
    Arena *arena;
    unsigned edition;
    Rule rules[G_N_ELEMENTS(SERVICES)]; /* all NULL for another daemon's protocol */
};

/* A misspelt name would leave a protocol open to all. */
static void report_misspellings(const Reader *reader, const char *name)
{
    g_autoptr(GPtrArray) properties = properties_list(reader->properties);
    for (guint i = 0; i < properties->len; i++) {
        const Property *property = properties->pdata[i];
        Spelling spelling = {.typed = property->name};
        spelling_offer(&spelling, name);
        if (spelling.nearest != NULL && !g_str_equal(property->name, name)) {
            reader_report(reader, FINDING_WARNING, property, "no such setting; did you mean %s?",
                          name);
        }
    }
}

static Roll read_roll(const Reader *reader, const char *stem, const char *end, bool blocks)
{
    const char *name = arena_printf(reader->arena, "%s%s", stem, end);
    report_misspellings(reader, name);
    if (properties_find(reader->properties, name) == NULL) {
        name = arena_printf(reader->arena, DEFAULT_STEM "%s", end);
    }
    const SettingRow row = {.type = TYPE_ACL, .default_text = blocks ? "" : "*"};
    const char *acl = reader_read(reader, &row, name).value.text;
    return (Roll){.setting = name, .acl = arena_strdup(reader->arena, acl)};
}

/* In "alice, bob", and on an indented line, bob is a group: so a block would miss him. */
static Roll read_users(const Reader *reader, const char *stem, const char *end, bool blocks)
{
    Roll roll = read_roll(reader, stem, end, blocks);
    const Property *property = properties_find(reader->properties, roll.setting);
    if (g_regex_match_simple(FALSE_SPACE, roll.acl, 0, 0)) {
        reader_report(reader, blocks ? FINDING_ERROR : FINDING_WARNING, property,
                      "a tab, or a space that is not ASCII's, counts as part of a name");
    }
    const char *space = strchrnul(roll.acl, ' ');
    const char *groups = space + strspn(space, " \t\r\n,*");
    if (*groups != '\0' && space > roll.acl && strchr(",\t\r\n", space[-1]) != NULL) {
        reader_report(reader, FINDING_WARNING, property,
                      "the users end at the first space, so %.*s counts as a group",
                      (int)MIN(strcspn(groups, ",\r\n"), 100), groups);
    }
    return roll;
}

static Roll read_hosts(const Reader *reader, const char *stem, const char *end, bool blocks)
{
    Roll roll = read_roll(reader, stem, end, blocks);
    const char **items = (const char **)value_split(roll.acl, ",\n", reader->arena);
    for (const char **item = items; *item != NULL; item++) {
        bool is_stray_star = g_str_equal(*item, "*") && items[1] != NULL;
        const char *resolved = is_stray_star ? NULL : machine_list_resolve(reader->arena, *item);
        if (resolved == NULL) {
            reader_report(reader, blocks ? FINDING_ERROR : FINDING_WARNING,
                          properties_find(reader->properties, roll.setting),
                          "%.255s is no known host and no range of addresses, so it %s nobody",
                          *item, blocks ? "would block" : "admits");
        }
        *item = resolved != NULL ? resolved : "";
    }
    roll.hosts = items;
    return roll;
}

static void read_file(const Conf *conf, Properties *properties, Findings *findings)
{
    const char *directory = conf_directory(conf);
    g_autofree char *path =
        directory != NULL ? g_build_filename(directory, POLICY_FILE, NULL) : NULL;
    if (path != NULL && !xml_file_read(path, properties, findings)) {
        conf_report(conf, SETTING_AUTHORIZATION, findings, FINDING_WARNING,
                    "there is no %s, and a protocol that no setting names is open to all", path);
    }
}

ServicePolicy *service_policy_examine(const Conf *conf, Role roles, Findings *findings)
{
    size_t errors = findings_error_count(findings);
    g_autoptr(Properties) properties = properties_new(conf_site_properties(conf));
    read_file(conf, properties, findings);
    g_autoptr(ServicePolicy) policy = g_new0(ServicePolicy, 1);
    policy->arena = arena_new();
    const Reader reader = {properties, policy->arena, findings};
    for (size_t i = 0; i < G_N_ELEMENTS(SERVICES); i++) {
        const char *stem = SERVICES[i].stem;
        if (SERVICES[i].role & roles) {
            Rule *rule = &policy->rules[i];
            rule->users = read_users(&reader, stem, ".acl", false);
            rule->blocked_users = read_users(&reader, stem, ".acl.blocked", true);
            rule->hosts = read_hosts(&reader, stem, ".hosts", false);
            rule->blocked_hosts = read_hosts(&reader, stem, ".hosts.blocked", true);
        }
    }
    return findings_error_count(findings) == errors ? g_steal_pointer(&policy) : NULL;
}

ServicePolicy *service_policy_load(const Conf *conf, Role roles, GError **error)
{
    g_autoptr(Findings) findings = findings_new();
    ServicePolicy *policy = service_policy_examine(conf, roles, findings);
    for (size_t i = 0; i < findings_count(findings); i++) {
        if (findings_at(findings, i)->severity == FINDING_WARNING) {
            log_warn("%s", findings_at(findings, i)->text);
        }
    }
    findings_check(findings, error);
    return policy;
}

void service_policy_free(ServicePolicy *policy)
{
    if (policy != NULL) {
        arena_free(policy->arena);
        g_free(policy);
    }
}

void service_policy_replace(ServicePolicy *policy, ServicePolicy *newer)
{
    newer->edition = policy->edition + 1;
    arena_free(policy->arena);
    *policy = *newer;
    g_free(newer);
}

unsigned service_policy_edition(const ServicePolicy *policy)
{
    return policy->edition;
}

static const Rule *rule_for(const ServicePolicy *policy, const RpcProtocol *protocol)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SERVICES); i++) {
        if (SERVICES[i].protocol == protocol && policy->rules[i].users.acl != NULL) {
            return &policy->rules[i];
        }
    }
    g_error("the policy has no rule for %s", protocol->name);
}

static bool names_groups(const char *acl)
{
    const char *groups = strchrnul(acl, ' ');
    return groups[strspn(groups, " \t\r\n,*")] != '\0';
}

bool service_policy_names_groups(const ServicePolicy *policy, const RpcProtocol *protocol)
{
    const Rule *rule = rule_for(policy, protocol);
    return protocol != &RPC_MASTER_PROTOCOL && /* an attempt's id is in no group */
           (names_groups(rule->users.acl) || names_groups(rule->blocked_users.acl));
}

static bool lists_caller(const char *acl, const RpcCaller *caller)
{
    return acl_allows(acl, (AclSubject){caller->user, caller->groups, caller->real_user});
}

/* Operators search for Hadoop's words. */
static bool deny(const char *kind, const char *name, const RpcProtocol *protocol, const Roll *roll,
                 GError **error)
{
    return fail(error, ERROR_DENIED, "%s %s is not authorized for protocol %s: see %s", kind, name,
                protocol->name, roll->setting);
}

/* A node need know neither its own principal's name nor its applications' users. */
static bool check_groups_are_known(const Roll *blocked, const RpcProtocol *protocol,
                                   const RpcCaller *caller, GError **error)
{
    if (!names_groups(blocked->acl)) {
        return true;
    }
    if (caller->standing == GROUPS_FAILED) {
        return fail(error, ERROR_UNREACHABLE,
                    "the groups of %s cannot be looked up now, and %s blocks some", caller->user,
                    blocked->setting);
    }
    return caller->standing == GROUPS_SURE || protocol == &RPC_TRACKER_PROTOCOL ||
           protocol == &RPC_CONTAINER_PROTOCOL ||
           fail(error, ERROR_DENIED,
                "no group of %s was found, and %s blocks some; a user who has none belongs in %s",
                caller->user, blocked->setting, setting_name(SETTING_STATIC_GROUPS));
}

bool service_policy_check(const ServicePolicy *policy, const RpcProtocol *protocol,
                          const RpcCaller *caller, GError **error)
{
    const Rule *rule = rule_for(policy, protocol);
    if (!lists_caller(rule->users.acl, caller)) {
        return deny("User", caller->user, protocol, &rule->users, error);
    }
    if (lists_caller(rule->blocked_users.acl, caller)) {
        return deny("User", caller->user, protocol, &rule->blocked_users, error);
    }
    HostPort peer = socket_address_numeric(&caller->address);
    if (!machine_list_has(rule->hosts.hosts, peer.host)) {
        return deny("Host", peer.host, protocol, &rule->hosts, error);
    }
    if (machine_list_has(rule->blocked_hosts.hosts, peer.host)) {
        return deny("Host", peer.host, protocol, &rule->blocked_hosts, error);
    }
    return check_groups_are_known(&rule->blocked_users, protocol, caller, error);
}
