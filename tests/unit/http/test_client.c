/* The client, against the server and against peers that are not there or do not answer. */
#include "http/download.h"
#include "site.h"
#include "test.h"

typedef struct {
    HttpCall *call; /* NULL once it is over */
    GString *body;
    GError *error;
    bool cancel_at_first_piece;
} Outcome;

static void outcome_clear(Outcome *outcome)
{
    g_string_free(outcome->body, true);
    g_clear_error(&outcome->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

static void on_piece(const char *bytes, size_t size, void *data)
{
    Outcome *outcome = data;
    if (outcome->cancel_at_first_piece) {
        http_call_cancel(g_steal_pointer(&outcome->call));
    }
    g_string_append_len(outcome->body, bytes, (gssize)size);
}

static void on_done(const GError *error, void *data)
{
    Outcome *outcome = data;
    outcome->call = NULL;
    outcome->error = error != NULL ? g_error_copy(error) : NULL;
}

static void fetch(Site *site, const char *target, int idle_ms, Outcome *outcome)
{
    g_autoptr(Resolver) resolver = resolver_new(site->loop);
    HttpGet get = {.server = site->address, .target = target, .idle_ms = idle_ms};
    outcome->body = g_string_new(NULL);
    outcome->call = http_get(site->loop, resolver, &get, on_piece, on_done, outcome);
    while (outcome->call != NULL) {
        loop_step(site->loop);
    }
}

TEST(client, reads_a_long_reply_whole)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_auto(Outcome) outcome = {0};
    fetch(site, "/numbers?count=100000", INT32_MAX, &outcome);
    g_assert_no_error(outcome.error);
    json_auto_t *json = json_loads(outcome.body->str, 0, NULL);
    g_assert_cmpuint(json_array_size(json_object_get(json, "n")), ==, 100000);
}

TEST(client, can_be_cancelled_from_a_piece)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_auto(Outcome) outcome = {.cancel_at_first_piece = true};
    fetch(site, "/numbers?count=9000000000000", INT32_MAX, &outcome);
    assert_contains(outcome.body->str, "{\"n\":[1,2,");
}

TEST(client, gives_the_servers_reason_and_no_body)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_auto(Outcome) outcome = {0};
    fetch(site, "/private/x", INT32_MAX, &outcome);
    g_assert_error(outcome.error, WEFT_ERROR, ERROR_DENIED);
    g_assert_cmpstr(outcome.error->message, ==, "only staff");
    g_assert_cmpstr(outcome.body->str, ==, "");
}

TEST(client, notices_a_reply_that_breaks_off)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_auto(Outcome) outcome = {0};
    fetch(site, "/file?length=100", INT32_MAX, &outcome); /* the file is shorter */
    g_assert_error(outcome.error, WEFT_ERROR, ERROR_UNREACHABLE);
    assert_contains(outcome.error->message, "before the reply ended");
}

TEST(client, gives_up_on_silence)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_auto(Outcome) outcome = {0};
    fetch(site, "/later", 50, &outcome);
    g_assert_error(outcome.error, WEFT_ERROR, ERROR_UNREACHABLE);
    g_clear_pointer(&site->server, http_server_free);
    if (site->deferred != NULL) {
        http_reply(site->deferred, STATUS_OK);
    }
}

TEST(client, names_a_server_that_is_not_there)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_clear_pointer(&site->server, http_server_free);
    g_autoptr(GError) error = NULL;
    g_assert_null(http_get_json(
        &(HttpGet){.server = site->address, .target = "/", .idle_ms = INT32_MAX}, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_UNREACHABLE);
    assert_contains(error->message, host_port_text(&site->address).text);
}
