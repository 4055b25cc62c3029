/* Every method of a NodeManager's port, as every kind of caller. */
#include "nm/rig.h"

static void *make_request(Rig *rig, const char *method, ContainerId id)
{
    ContainerClaims claims = rig_claims(rig);
    if (g_str_equal(method, "startContainers")) {
        Pb__StartRequest *request = proto_new(rig->arena, start_request);
        Pb__ContainerStart *start = proto_new(rig->arena, container_start);
        start->launch = rig_spec(rig, "true");
        start->token = rig_sign(rig, &claims);
        proto_append(rig->arena, request, starts, start);
        return request;
    }
    if (g_str_equal(method, "stopContainers") || g_str_equal(method, "getContainerStatuses")) {
        return rig_list_of(rig, id);
    }
    if (g_str_equal(method, "updateContainer") ||
        g_str_equal(method, "increaseContainersResource")) {
        Pb__UpdateRequest *request = proto_new(rig->arena, update_request);
        claims.id = id;
        claims.version = 1;
        proto_append(rig->arena, request, tokens, rig_sign(rig, &claims));
        return request;
    }
    if (!g_str_equal(method, "signalToContainer")) {
        g_error("state who may call %s, here and in docs/kerberos.md", method);
    }
    Pb__SignalRequest *request = proto_new(rig->arena, signal_request);
    request->container = container_id_to_proto(rig->arena, id);
    request->command = PB__SIGNAL_REQUEST__COMMAND__FORCEFUL_SHUTDOWN;
    return request;
}

/* Why the call, or its one container, was refused; NULL if neither was. */
static const char *refusal(Rig *rig, const Pb__Token *login, const char *method,
                           const void *request)
{
    g_autoptr(GError) error = NULL;
    const ProtobufCMessage *reply = rig_call(rig, login, method, request, &error);
    if (reply == NULL) {
        return arena_strdup(rig->arena, error->message);
    }
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(reply->descriptor, "failures");
    if (field == NULL || G_STRUCT_MEMBER(size_t, reply, field->quantifier_offset) == 0) {
        return NULL;
    }
    return G_STRUCT_MEMBER(Pb__ContainerFailure **, reply, field->offset)[0]->exception->message;
}

TEST(walk, each_method_is_only_for_the_applications_own_token)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const Pb__Token *own = rig_node_token(rig);
    rig->last_id.attempt.app.number++;
    const Pb__Token *stranger = rig_node_token(rig);
    rig->last_id.attempt.app.number--;
    Pb__Token *forged = rig_node_token(rig);
    forged->password = stranger->password;

    const ProtobufCServiceDescriptor *service = RPC_CONTAINER_PROTOCOL.service;
    for (unsigned i = 0; i < service->n_methods; i++) {
        const char *method = service->methods[i].name;
        const void *request = make_request(rig, method, rig_launch_sleeper(rig, &(pid_t){0}));
        assert_contains(refusal(rig, NULL, method, request), "takes only tokens");
        assert_contains(refusal(rig, forged, method, request), "password is wrong");
        assert_contains(refusal(rig, stranger, method, request), "Unauthorized request");
        g_assert_cmpstr(refusal(rig, own, method, request), ==, NULL);
    }
}

TEST(walk, the_policy_holds_on_a_node_too)
{
    g_autoptr(Rig) rig = rig_start(
        rig_new(), SETTINGS("hadoop.security.authorization", "true",
                            "hadoop.user.group.static.mapping.overrides", "alice=staff;bob=guests",
                            "security.containermanagement.protocol.acl.blocked", " guests"));
    g_assert_cmpstr(refusal(rig, rig_node_token(rig), "getContainerStatuses", NULL), ==, NULL);
    rig->user = "bob";
    assert_contains(refusal(rig, rig_node_token(rig), "getContainerStatuses", NULL),
                    "User bob is not authorized");
}
