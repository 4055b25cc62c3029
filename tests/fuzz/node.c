#include "node.h"

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, char ***argv)
{
    static char *words[2];
    words[0] = (*argv)[0];
    g_test_init(&(int){1}, &(char **){words}, NULL);
    return 0;
}

static void *draw_token(Draw *draw, const ProtobufCMessageDescriptor *type)
{
    Rig *rig = draw->data;
    if (type != &pb__token__descriptor || rig->nm == NULL) {
        return NULL;
    }
    ContainerClaims claims = rig_claims(rig);
    claims.id.number = draw_container(draw).number;
    claims.version = (int32_t)draw_number(draw);
    claims.resource = resource_of(draw_number(draw) & INT32_MAX, 1);
    claims.is_master = draw_below(draw, 2) == 1;
    return rig_sign(rig, &claims);
}

Draw node_draw(Rig *rig, Blob input)
{
    static ResourceTypes types;
    types = resource_types_standard();
    return (Draw){
        .input = input,
        .arena = rig->arena,
        .types = &types,
        .cluster_time = rig->rm_id,
        .special = draw_token,
        .data = rig,
    };
}
