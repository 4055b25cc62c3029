/* getGroupsForUser, the one method of `yarn rmadmin`'s protocol that anyone may call. */
#include "proto/admin.pb-c.h"
#include "proto/build.h"
#include "rm/bounds.h"
#include "rm/pending.h"
#include "rm/services.h"

/* A question about groups that the system has yet to answer. It lies in the call's arena. */
typedef struct {
    Pending pending;
    RpcCall *call;
    GroupsLookup *lookup;
} GroupsQuestion;

static void add_groups(RpcCall *call, const char *const *names)
{
    Pb__GroupsReply *reply = call->reply;
    for (; *names != NULL; names++) {
        proto_append(call->arena, reply, groups, arena_strdup(call->arena, *names));
    }
}

static void on_groups(const char *const *names, void *data)
{
    GroupsQuestion *question = data;
    link_remove(&question->pending.link);
    add_groups(question->call, names);
    rpc_call_finish(question->call, NULL);
}

static void abandon_question(Pending *pending, const GError *error)
{
    const GroupsQuestion *question = (GroupsQuestion *)pending;
    groups_lookup_cancel(question->lookup);
    rpc_call_finish(question->call, error);
}

bool admin_service_get_groups(RpcCall *call, GError **error)
{
    ResourceManager *rm = call->data;
    const char *user = ((const Pb__GroupsRequest *)call->request)->user;
    if (!check_length("the user's name", user, MAX_NAME_BYTES, error)) {
        return false;
    }
    const char *const *known = groups_known(rm->groups, user);
    if (known != NULL) {
        add_groups(call, known);
        return true;
    }
    GroupsQuestion *question = arena_array(call->arena, GroupsQuestion, 1);
    *question = (GroupsQuestion){.pending.abandon = abandon_question, .call = call};
    question->lookup = groups_inquire(rm->groups, user, on_groups, question, error);
    if (question->lookup == NULL) {
        return false;
    }
    list_append(&rm->pending, &question->pending.link);
    rpc_call_defer(call);
    return true;
}
