/* Whether some user has a right on a queue. That user's groups may take a while to learn. */
#include "auth/user_name.h"
#include "rm/pending.h"
#include "rm/rest/internal.h"

#define SUBMIT "SUBMIT_APPLICATIONS"
#define ADMINISTER "ADMINISTER_QUEUE"

typedef struct {
    Pending pending;
    HttpRequest *request;
    ResourceManager *rm;
    GroupsLookup *lookup;
    char *user;
    bool is_to_submit;
} Question;

static void question_free(Question *question)
{
    g_free(question->user);
    g_free(question);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Question, question_free)

static void answer(const Question *question, const char *const *groups)
{
    g_autoptr(GError) error = NULL;
    const Queue *queue = rest_queue(question->request, question->rm, &error);
    if (queue == NULL) { /* a refresh has removed it meanwhile */
        http_reply_error(question->request, error);
        return;
    }
    Caller subject = {.user = question->user, .groups = groups};
    bool is_allowed = question->is_to_submit
                          ? rights_may_submit(access_entrant(question->rm, &subject), queue)
                          : rights_may_administer(access_entrant(question->rm, &subject), queue);
    Writer *writer = http_writer(question->request);
    writer_quoted_document(writer, "rmQueueAclInfo");
    writer_bool(writer, "allowed", is_allowed);
    writer_string(writer, "user", question->user);
    if (is_allowed) {
        writer_string(writer, "diagnostics", "");
    } else {
        writer_printf(writer, "diagnostics", "%s lacks %s on %s and on the queues above it",
                      question->user, question->is_to_submit ? SUBMIT : ADMINISTER,
                      queue->spec->path);
    }
    http_reply(question->request, STATUS_OK);
}

static void on_groups(const char *const *groups, void *data)
{
    g_autoptr(Question) question = data;
    link_remove(&question->pending.link);
    answer(question, groups);
}

static void abandon(Pending *pending, const GError *error)
{
    g_autoptr(Question) question = (Question *)pending;
    groups_lookup_cancel(question->lookup);
    http_reply_error(question->request, error);
}

static bool read_question(const HttpRequest *request, Question *question, GError **error)
{
    const char *user = http_query(request, "user");
    const char *right = http_query(request, "queue-acl-type");
    question->is_to_submit = right == NULL || g_str_equal(right, SUBMIT);
    if (!question->is_to_submit && !g_str_equal(right, ADMINISTER)) {
        return fail(error, ERROR_INVALID,
                    "queue-acl-type: '%s' is not one of " SUBMIT ", " ADMINISTER, right);
    }
    if (user == NULL) {
        return fail(error, ERROR_INVALID, "the parameter user is missing");
    }
    question->user = user_name_shorten(user, "user", ERROR_INVALID, error);
    return question->user != NULL;
}

bool rest_get_queue_access(HttpRequest *request, void *context, GError **error)
{
    ResourceManager *rm = context;
    g_autoptr(Question) question = g_new(Question, 1);
    *question = (Question){.pending.abandon = abandon, .request = request, .rm = rm};
    if (!read_question(request, question, error)) {
        return false;
    }
    const char *const *groups = groups_known(rm->groups, question->user);
    if (groups != NULL) {
        answer(question, groups);
        return true;
    }
    g_autoptr(GError) overload = NULL;
    question->lookup = groups_inquire(rm->groups, question->user, on_groups, question, &overload);
    if (question->lookup == NULL) {
        http_reply_error_as(request, STATUS_UNAVAILABLE, overload);
        return true;
    }
    list_append(&rm->pending, &g_steal_pointer(&question)->pending.link);
    return true;
}
