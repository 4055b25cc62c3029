/* Requests that decode but make no sense, drawn from each method's schema, harm nothing. */
#include "os/net.h"
#include "site.h"
#include "test.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum {
    ROUNDS = 6,
    CALLS_PER_ROUND = 300,
};

typedef struct {
    Site *site;
    GRand *random;
    int node_port; /* ours, so that no master is started anywhere else */
} Maker;

#define one_of(maker, choices) \
    (choices)[g_rand_int_range((maker)->random, 0, G_N_ELEMENTS(choices))]

static void *make_message(Maker *maker, const ProtobufCMessageDescriptor *type);

static int64_t make_number(Maker *maker)
{
    static const int64_t NUMBERS[] = {0,  0,    1,         1,         1,         2,        3,
                                      -1, 1024, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    return one_of(maker, NUMBERS);
}

static Blob make_bytes(Maker *maker, const ProtobufCFieldDescriptor *field)
{
    if (strcmp(field->name, "spec") != 0) {
        return blob_of("", 0);
    }
    return proto_encode(maker->site->arena, make_message(maker, &pb__app_spec__descriptor));
}

/* Writes one value of the field's type at `place`, and returns its size. */
static size_t make_value(Maker *maker, const ProtobufCFieldDescriptor *field, void *place)
{
    static const char *const TEXTS[] = {"",     "*",  "*",         "default",       "default",
                                        "root", "%s", "127.0.0.1", "/default-rack", "memory-mb"};
    static const float REALS[] = {0, 0.5F, -1, INFINITY, NAN};
    const ProtobufCEnumDescriptor *choices = field->descriptor;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)place = make_message(maker, field->descriptor);
        return sizeof(void *);
    case PROTOBUF_C_TYPE_STRING:
        *(const char **)place = one_of(maker, TEXTS);
        return sizeof(char *);
    case PROTOBUF_C_TYPE_BYTES:
        *(Blob *)place = make_bytes(maker, field);
        return sizeof(Blob);
    case PROTOBUF_C_TYPE_ENUM:
        *(int *)place = choices->values[g_rand_int(maker->random) % choices->n_values].value;
        return sizeof(int);
    case PROTOBUF_C_TYPE_FLOAT:
        *(float *)place = one_of(maker, REALS);
        return sizeof(float);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        *(int64_t *)place = make_number(maker);
        return sizeof(int64_t);
    default:
        *(int32_t *)place = (int32_t)make_number(maker);
        return sizeof(int32_t);
    }
}

static void fill_field(Maker *maker, const ProtobufCFieldDescriptor *field, char *message)
{
    void *quantifier = message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t count = g_rand_int(maker->random) % 2 * (1 + g_rand_int(maker->random) % 2);
        char *next = arena_calloc(maker->site->arena, count, sizeof(Blob));
        *(void **)(message + field->offset) = next;
        *(size_t *)quantifier = count;
        for (size_t i = 0; i < count; i++) {
            next += make_value(maker, field, next);
        }
    } else if (field->label == PROTOBUF_C_LABEL_REQUIRED || g_rand_int(maker->random) % 4 != 0) {
        make_value(maker, field, message + field->offset);
        if (field->quantifier_offset != 0) {
            *(protobuf_c_boolean *)quantifier = true;
        }
    }
}

/* Ids name what exists, and sizes are often good, or few calls would get past their first check. */
static void *make_message(Maker *maker, const ProtobufCMessageDescriptor *type)
{
    const ResourceManager *rm = maker->site->rm;
    Arena *arena = maker->site->arena;
    AppId app = {rm->cluster_time, g_rand_int_range(maker->random, 1, 6)};
    if (type == &pb__node_id__descriptor) {
        return node_id_to_proto(arena, "127.0.0.1", maker->node_port);
    }
    if (type == &pb__app_id__descriptor) {
        return app_id_to_proto(arena, app);
    }
    if (type == &pb__container_id__descriptor && g_rand_boolean(maker->random)) {
        return container_id_to_proto(arena, (ContainerId){{app, 1}, make_number(maker)});
    }
    if (type == &pb__resource__descriptor && g_rand_int(maker->random) % 4 != 0) {
        Resource size = resource_of(1024, 1);
        return resource_to_proto(arena, rm->types, &size);
    }
    void *message = proto_new_as(arena, type);
    for (unsigned i = 0; i < type->n_fields; i++) {
        fill_field(maker, &type->fields[i], message);
    }
    return message;
}

/* Returns whether the call was accepted. */
static bool make_call(Maker *maker, const Pb__Token *master)
{
    static const RpcProtocol *const PROTOCOLS[] = {
        [PORT_CLIENT] = &RPC_CLIENT_PROTOCOL,
        [PORT_MASTER] = &RPC_MASTER_PROTOCOL,
        [PORT_TRACKER] = &RPC_TRACKER_PROTOCOL,
        [PORT_ADMIN] = &RPC_ADMIN_PROTOCOL,
    };
    static const Port PORTS[] = {PORT_CLIENT, PORT_CLIENT,  PORT_CLIENT,
                                 PORT_MASTER, PORT_TRACKER, PORT_ADMIN};
    Port port = one_of(maker, PORTS);
    const ProtobufCServiceDescriptor *service = PROTOCOLS[port]->service;
    const ProtobufCMethodDescriptor *method =
        &service->methods[g_rand_int(maker->random) % service->n_methods];
    const void *request = make_message(maker, method->input);
    if (port == PORT_MASTER) {
        return site_call_as_master(maker->site, master, method->name, request) != NULL;
    }
    return site_call(maker->site, port, method->name, request) != NULL;
}

static void play_round(guint32 seed, int node_port)
{
    g_autoptr(Site) site = site_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Maker maker = {site, random, node_port};
    site_start(site, NULL);
    site_add_node(site, node_port);
    const Pb__Token *master = site_start_master(site);
    site_allocate(site, master, 0, 3);
    int accepted = 0;
    for (int i = 0; i < CALLS_PER_ROUND; i++) {
        accepted += make_call(&maker, master);
        g_assert_false(g_error_matches(site->error, WEFT_ERROR, ERROR_UNREACHABLE));
        g_autoptr(GError) discrepancy = NULL;
        cluster_audit(site->rm->cluster, &discrepancy);
        g_assert_no_error(discrepancy);
    }
    g_assert_cmpint(accepted, >, CALLS_PER_ROUND / 5);
}

TEST(odd_requests, are_all_answered_and_keep_the_audit_true)
{
    HostPort node = {.host = "127.0.0.1"};
    int listener = net_listen(&node, NULL);
    g_assert_cmpint(listener, >=, 0);
    for (guint32 seed = 1; seed <= ROUNDS; seed++) {
        play_round(seed, node.port);
    }
    close(listener);
}
