/* `weft refresh`: the refreshes of `yarn rmadmin`, for a machine that has no Hadoop. */
#include "cli/print.h"
#include "cli/remote.h"
#include "cli/subcommand.h"
#include "proto/admin.pb-c.h"
#include "proto/build.h"

typedef enum {
    PART_QUEUES,
    PART_NODES,
    PART_NODE_SIZES,
    PART_MAX_PRIORITY,
    PART_ADMINS,
    PART_SERVICE_ACLS,
    PART_PROXY_USERS,
    PART_GROUPS,
    PART_COUNT,
} Part;

static const char *const WORDS[PART_COUNT + 1] = {
    [PART_QUEUES] = "queues",           [PART_NODES] = "nodes",
    [PART_NODE_SIZES] = "node-sizes",   [PART_MAX_PRIORITY] = "max-priority",
    [PART_ADMINS] = "admins",           [PART_SERVICE_ACLS] = "service-acls",
    [PART_PROXY_USERS] = "proxy-users", [PART_GROUPS] = "groups",
};

static const char *const METHODS[PART_COUNT] = {
    [PART_QUEUES] = "refreshQueues",
    [PART_NODES] = "refreshNodes",
    [PART_NODE_SIZES] = "refreshNodesResources",
    [PART_MAX_PRIORITY] = "refreshClusterMaxPriority",
    [PART_ADMINS] = "refreshAdminAcls",
    [PART_SERVICE_ACLS] = "refreshServiceAcls",
    [PART_PROXY_USERS] = "refreshSuperUserGroupsConfiguration",
    [PART_GROUPS] = "refreshUserToGroupsMappings",
};

static const void *nodes_request(const Arguments *arguments, Arena *arena, GError **error)
{
    Pb__RefreshNodesRequest *request = proto_new(arena, refresh_nodes_request);
    request->has_timeout_seconds = arguments_flag(arguments, "timeout");
    if (arguments_flag(arguments, "drain")) {
        request->has_mode = true;
        request->mode = PB__REFRESH_NODES_REQUEST__MODE__GRACEFUL;
    } else if (request->has_timeout_seconds) {
        g_set_error(error, USAGE_ERROR, 0, "--timeout goes with --drain");
        return NULL;
    }
    return arguments_number(arguments, "timeout", -1, INT32_MAX, &request->timeout_seconds, error)
               ? request
               : NULL;
}

static const void *request_for(Part part, const Arguments *arguments, Arena *arena, GError **error)
{
    if (part == PART_NODES) {
        return nodes_request(arguments, arena, error);
    }
    if (arguments_flag(arguments, "drain") || arguments_flag(arguments, "timeout")) {
        g_set_error(error, USAGE_ERROR, 0, "--drain and --timeout are for `weft refresh nodes`");
        return NULL;
    }
    return proto_new(arena, empty);
}

static int run(const Arguments *arguments, GError **error)
{
    const char *const *operands = arguments_operands(arguments);
    if (g_strv_length((char **)operands) != 1) {
        g_set_error(error, USAGE_ERROR, 0, "name one part, as in `weft refresh queues`");
        return EXIT_USAGE;
    }
    g_autoptr(Arena) arena = arena_new();
    int part = word_find("refresh", operands[0], WORDS, error);
    const void *request = part >= 0 ? request_for((Part)part, arguments, arena, error) : NULL;
    if (request == NULL) {
        return EXIT_USAGE;
    }
    g_autoptr(Remote) remote = remote_open(arguments, error);
    if (remote == NULL || !remote_administer(remote, METHODS[part], request, error)) {
        return EXIT_FAILED;
    }
    print_line("refreshed %s", WORDS[part]);
    return EXIT_OK;
}

const Subcommand SUBCOMMAND_REFRESH = {
    .name = "refresh",
    .summary = "apply changed queues, host files or access lists",
    .operands = "PART",
    .details = "The active ResourceManager reads its own files again, and takes PART of them,\n"
               "whole or not at all. PART is one of:\n"
               "\n"
               "  queues        queues, placement rules, merged labels and tags\n"
               "  nodes         the include and exclude files\n"
               "  node-sizes    dynamic-resources.xml\n"
               "  max-priority  yarn.cluster.max-application-priority\n"
               "  admins        yarn.admin.acl\n"
               "  service-acls  hadoop-policy.xml\n"
               "  proxy-users   hadoop.proxyuser.*\n"
               "  groups        no file: it forgets which groups users are in\n"
               "\n"
               "Without --drain, an excluded node leaves at once, and its containers end.",
    .options =
        (const Option[]){
            {"drain", 0, NULL, "let excluded nodes finish their applications first"},
            {"timeout", 0, "SECONDS", "how long they may drain; -1 is for ever"},
            OPTION_CONFIG,
            {0},
        },
    .choices = (const Choices[]){{"PART", WORDS}, {0}},
    .run = run,
};
