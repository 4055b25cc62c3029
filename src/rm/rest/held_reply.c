/* Replies that wait for the store. */
#include "rm/journal/journal.h"
#include "rm/rest/internal.h"

typedef struct {
    StoreWait wait;
    HttpRequest *request;
    HttpStatus status;
} HeldReply;

static void send_held_reply(const GError *error, void *data)
{
    g_autofree HeldReply *held = data;
    if (error != NULL) {
        http_reply_error(held->request, error);
    } else {
        http_reply(held->request, held->status);
    }
}

bool rest_reply_once_stored(HttpRequest *request, const ResourceManager *rm, const App *app,
                            HttpStatus status)
{
    return rest_reply_after_batch(request, rm, rm_batch_of(rm, app), status);
}

bool rest_reply_after_batch(HttpRequest *request, const ResourceManager *rm, uint64_t batch,
                            HttpStatus status)
{
    if (journal_has_stored(rm->journal, batch)) {
        http_reply(request, status);
        return true;
    }
    HeldReply *held = g_new(HeldReply, 1);
    *held = (HeldReply){
        {.done = send_held_reply, .data = held, .batch = batch, .is_reply = true}, request, status};
    journal_await(rm->journal, &held->wait);
    return true;
}
