/* The server, as a peer on a socket sees it. */
#include "os/crowd.h"
#include "site.h"
#include "test.h"

#include <string.h>
#include <unistd.h>

#define JSON_TYPE "Content-Type: application/json; charset=UTF-8\r\n"

static void assert_reply(Site *site, const char *method_and_target, const char *headers,
                         const char *body, HttpStatus status, const char *part)
{
    g_autofree char *reply = site_ask(site, method_and_target, headers, body);
    g_autofree char *status_line = g_strdup_printf("HTTP/1.1 %d ", status);
    assert_contains(reply, status_line);
    assert_contains(reply, part);
}

static void assert_get(Site *site, const char *target, HttpStatus status, const char *part)
{
    g_autofree char *line = g_strconcat("GET ", target, NULL);
    assert_reply(site, line, "", "", status, part);
}

TEST(server, decodes_segments_and_parameters)
{
    g_autoptr(Site) site = site_new(0, 0);
    assert_get(site, "/things/a%2Fb+c/", STATUS_OK, "\"name\":\"a/b+c\",\"user\":\"dr.who\"");
    assert_get(site, "/things/x?user.name=ann/h@REALM", STATUS_OK, "\"user\":\"ann\"");
    assert_get(site, "/things/x?user.name=al+ice&flag&size=", STATUS_OK, "\"user\":\"al ice\"");
    assert_get(site, "/things/x?size=3&tags=a,+b,&tags=c", STATUS_OK, "3,\"tags\":\"a|b|c\"");
    assert_reply(site, "GET /things/x", "Host: rm:81\r\n", "", STATUS_OK, "\"http://rm:81\"");
    assert_reply(site, "GET /things/x", "Host: a b\r\n", "", STATUS_OK, "\"http://127.0.0.1:");
}

TEST(server, names_the_cause_of_a_refusal)
{
    g_autoptr(Site) site = site_new(0, 0);
    assert_get(site, "/things/x?size=10", STATUS_BAD_REQUEST,
               "\r\n\r\n{\"RemoteException\":{\"exception\":\"BadRequestException\",\"message\":"
               "\"size must be a whole number from 1 to 9, not '10'\"");
    assert_get(site, "/things/a%00b", STATUS_BAD_REQUEST, "NUL");
    assert_get(site, "/things/x?user.name=a%0Ab", STATUS_BAD_REQUEST, "user.name must be");
    assert_get(site, "/things/x?user.name=%ff", STATUS_BAD_REQUEST, "user.name must be");
    assert_get(site, "/things", STATUS_NOT_FOUND, "nothing at /things");
    assert_get(site, "/things/x/y", STATUS_NOT_FOUND, "NotFoundException");
    assert_get(site, "/thing/x", STATUS_NOT_FOUND, "NotFoundException");
    assert_get(site, "/echo", STATUS_METHOD_NOT_ALLOWED, "Allow: POST\r\n");
    assert_get(site, "/someday", STATUS_NOT_IMPLEMENTED, "does not support /someday");
}

TEST(server, answers_the_probe_of_hadoops_clients_and_runs_no_handler)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_autofree char *reply = site_ask(site, "OPTIONS /echo?user.name=alice", "", "");
    assert_contains(reply, "HTTP/1.1 200 ");
    g_assert_cmpint(site->changes, ==, 0);
}

TEST(server, asks_the_access_rule_with_the_callers_groups)
{
    g_autoptr(Site) site = site_new(0, 0);
    assert_get(site, "/private/x?user.name=bob", STATUS_FORBIDDEN, "only staff");
    assert_get(site, "/private/x?user.name=alice", STATUS_OK, "\"name\":\"x\"");
}

TEST(server, chooses_the_format_by_accept)
{
    g_autoptr(Site) site = site_new(0, 0);
    const char *cases[][2] = {
        {"Accept: */*\r\n", "{\"thing\""},
        {"Accept: Application/XML\r\n", "<thing>"},
        {"Accept: application/xml, */*\r\n", "<thing>"},
        {"Accept: text/html,application/xml;q=0.9,*/*;q=0.8\r\n", "<thing>"},
        {"Accept: application/xml;q=0.2, application/json\r\n", "{\"thing\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_reply(site, "GET /things/x", cases[i][0], "", STATUS_OK, cases[i][1]);
    }
    assert_reply(site, "GET /x", cases[1][0], "", STATUS_NOT_FOUND, "<RemoteException>");
}

TEST(server, answers_head_without_a_body)
{
    g_autoptr(Site) site = site_new(0, 0);
    const char *lines[] = {"HEAD /things/x", "HEAD /numbers?count=99999", "HEAD /file?length=3"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *reply = site_ask(site, lines[i], "", "");
        assert_contains(reply, " 200 ");
        g_assert_true(g_str_has_suffix(reply, "\r\n\r\n"));
    }
}

TEST(server, reads_a_json_body)
{
    g_autoptr(Site) site = site_new(0, 0);
    assert_reply(site, "POST /echo", JSON_TYPE, "\xef\xbb\xbf{\"say\":\"hi\"}\r\n", STATUS_ACCEPTED,
                 "{\"say\":\"hi\"}");
    assert_reply(site, "POST /echo", JSON_TYPE, "{\n\"say\":", STATUS_BAD_REQUEST, "line 2");
    assert_reply(site, "POST /echo", JSON_TYPE, "", STATUS_BAD_REQUEST, "not valid JSON");
    assert_reply(site, "POST /echo", JSON_TYPE, "[]", STATUS_BAD_REQUEST, "a JSON object");
    assert_reply(site, "POST /echo", "Content-Type: text/plain\r\n", "{}", STATUS_BAD_REQUEST,
                 "Content-Type: application/json");
    g_autofree char *deep = g_strnfill(100000, '[');
    assert_reply(site, "POST /echo", JSON_TYPE, deep, STATUS_BAD_REQUEST, "depth");
}

TEST(server, reads_a_large_body_and_forgets_one_whose_server_has_gone)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_autofree char *body = g_strdup_printf("%*s{\"say\":\"hi\"}", HTTP_MAX_BODY_BYTES / 2, "");
    assert_reply(site, "POST /echo", JSON_TYPE, body, STATUS_ACCEPTED, "{\"say\":\"hi\"}");

    g_autofree char *request = g_strdup_printf(
        "POST /echo HTTP/1.1\r\n" JSON_TYPE "Content-Length: %zu\r\n\r\n%s", strlen(body), body);
    int peers[4];
    for (size_t i = 0; i < G_N_ELEMENTS(peers); i++) {
        peers[i] = site_connect(site);
        site_send(site, peers[i], request);
    }
    while (site->changes < 2) {
        site_turn(site);
    }
    g_clear_pointer(&site->server, http_server_free);
    int changes = site->changes;
    for (size_t i = 0; i < G_N_ELEMENTS(peers); i++) {
        g_free(site_read_to_end(site, peers[i]));
    }
    g_assert_cmpint(site->changes, ==, changes);
}

TEST(server, lets_no_page_of_another_site_change_anything)
{
    g_autoptr(Site) site = site_new(0, 0);
    const char *foreign[] = {
        JSON_TYPE "Host: rm.example\r\nOrigin: http://other.example\r\n",
        JSON_TYPE "Host: localhost:1\r\nOrigin: http://localhost:2\r\n",
        JSON_TYPE "Host: rm.example\r\nOrigin: null\r\n",
        JSON_TYPE "Host: rebound.example\r\nOrigin: http://rebound.example\r\n",
        JSON_TYPE "Origin: http://rm.example\r\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++) {
        assert_reply(site, "POST /echo", foreign[i], "{}", STATUS_FORBIDDEN, "another site");
    }
    g_assert_cmpint(site->changes, ==, 0);
    assert_reply(site, "POST /echo",
                 JSON_TYPE "Host: rm.example:8\r\nOrigin: http://rm.example:8\r\n", "{}",
                 STATUS_ACCEPTED, "{}");
    assert_reply(site, "POST /echo", JSON_TYPE "Host: [::1]:8\r\nOrigin: http://[::1]:8\r\n", "{}",
                 STATUS_ACCEPTED, "{}");
}

TEST(server, gives_no_page_of_another_site_leave_to_ask_or_to_read)
{
    g_autoptr(Site) site = site_new(0, 0);
    const char *asks = "Origin: http://other.example\r\nAccess-Control-Request-Method: POST\r\n";
    g_autofree char *leave = site_ask(site, "OPTIONS /echo", asks, "");
    g_autofree char *reply = site_ask(site, "GET /things/x", asks, "");
    g_assert_null(strstr(leave, "Access-Control"));
    g_assert_null(strstr(reply, "Access-Control"));
    assert_contains(reply, "X-Content-Type-Options: nosniff");
}

TEST(server, bounds_a_body_that_comes_in_chunks)
{
    g_autoptr(Site) site = site_new(0, INT32_MAX);
    g_autofree char *half = g_strnfill(HTTP_MAX_BODY_BYTES / 2, ' ');
    g_autofree char *request = g_strdup_printf(
        "POST /echo HTTP/1.1\r\nConnection: close\r\n" JSON_TYPE
        "Transfer-Encoding: chunked\r\n\r\n%zx\r\n%s\r\n%zx\r\n%s\r\n2\r\n{}\r\n0\r\n\r\n",
        strlen(half), half, strlen(half), half);
    int peer = site_connect(site);
    site_send(site, peer, request);
    g_autofree char *reply = site_read_to_end(site, peer);
    assert_contains(reply, " 413 ");
    g_assert_cmpint(site->changes, ==, 0);
}

TEST(server, bounds_headers_and_bodies)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_autofree char *large = g_strnfill(HTTP_MAX_BODY_BYTES + 1, ' ');
    g_autofree char *reply = site_ask(site, "POST /echo", JSON_TYPE, large);
    assert_contains(reply, " 413 ");
    g_autofree char *header = g_strdup_printf("X: x%.*sx\r\n", HTTP_MAX_HEADER_BYTES, large);
    assert_reply(site, "POST /echo", header, "", STATUS_BAD_REQUEST, "");
    g_assert_cmpint(site->changes, ==, 0);
}

TEST(server, drops_a_peer_that_sends_a_line_without_end)
{
    g_autoptr(Site) site = site_new(0, INT32_MAX);
    int peer = site_connect(site);
    g_autofree char *digits = g_strnfill(HTTP_MAX_HEADER_BYTES + HTTP_MAX_BODY_BYTES + 1, '0');
    site_send(site, peer, "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");
    site_send(site, peer, digits);
    g_free(site_read_to_end(site, peer));
    g_assert_cmpint(site->changes, ==, 0);
}

TEST(server, drops_a_request_that_never_ends)
{
    g_autoptr(Site) site = site_new(0, 20);
    int peer = site_connect(site);
    site_send(site, peer, "GET /things/x HTTP/1.1\r\n");
    g_autofree char *reply = site_read_to_end(site, peer);
    g_assert_cmpstr(reply, ==, "");
}

TEST(server, makes_room_by_closing_the_longest_idle_connection)
{
    g_autoptr(Site) site = site_new(2, INT32_MAX);
    int oldest = site_connect(site);
    int newer = site_connect(site);
    assert_get(site, "/things/x", STATUS_OK, "thing");
    g_autofree char *nothing = site_read_to_end(site, oldest);
    g_assert_cmpstr(nothing, ==, "");
    site_send(site, newer, "GET /things/first HTTP/1.1\r\n\r\nGET /things/second HTTP/1.0\r\n\r\n");
    g_autofree char *replies = site_read_to_end(site, newer);
    assert_contains(replies, "\"first\"");
    assert_contains(replies, "\"second\"");
}

static int ask_later(Site *site)
{
    int peer = site_connect(site);
    site_send(site, peer, "GET /later?user.name=bob HTTP/1.0\r\n\r\n");
    while (site->deferred == NULL) {
        site_turn(site);
    }
    return peer;
}

TEST(server, breaks_off_a_reply_for_a_newcomer_when_all_are_being_served)
{
    g_autoptr(Site) site = site_new(1, INT32_MAX);
    int served = ask_later(site);
    assert_get(site, "/things/x", STATUS_OK, "thing");
    http_reply(site->deferred, STATUS_OK);
    g_autofree char *nothing = site_read_to_end(site, served);
    g_assert_cmpstr(nothing, ==, "");
}

TEST(server, spares_a_reply_while_others_only_wait)
{
    g_autoptr(Site) site = site_new(2, INT32_MAX);
    int served = ask_later(site);
    int silent = site_connect(site);
    assert_get(site, "/things/x", STATUS_OK, "thing");
    g_autofree char *nothing = site_read_to_end(site, silent);
    g_assert_cmpstr(nothing, ==, "");
    http_reply(site->deferred, STATUS_OK);
    g_autofree char *reply = site_read_to_end(site, served);
    assert_contains(reply, " 200 ");
}

TEST(server, spares_a_reply_while_one_connection_is_only_kept_alive)
{
    enum {
        SERVED = 15
    };
    g_autoptr(Site) site = site_new(SERVED + 1, INT32_MAX);
    int idle = site_connect(site);
    site_send(site, idle, "GET /things/x HTTP/1.1\r\n\r\n");
    int peers[SERVED];
    HttpRequest *requests[SERVED];
    for (int i = 0; i < SERVED; i++) {
        peers[i] = ask_later(site);
        requests[i] = g_steal_pointer(&site->deferred);
    }
    assert_get(site, "/things/x", STATUS_OK, "thing");
    for (int i = 0; i < SERVED; i++) {
        http_reply(requests[i], STATUS_OK);
        g_autofree char *reply = site_read_to_end(site, peers[i]);
        assert_contains(reply, " 200 ");
    }
    g_free(site_read_to_end(site, idle));
}

TEST(server, counts_short_headers_at_what_they_cost)
{
    crowds_limit(SIZE_MAX, 1 << 20);
    g_autoptr(Site) site = site_new(0, 0);
    g_autoptr(GString) headers = g_string_new(NULL);
    for (int i = 0; i < 15000; i++) {
        g_string_append(headers, "a:\r\n");
    }
    g_autofree char *nothing = site_ask(site, "GET /things/x", headers->str, "");
    g_assert_cmpstr(nothing, ==, "");
    assert_get(site, "/things/x", STATUS_OK, "thing");
    crowds_limit(SIZE_MAX, 512 << 20);
}

TEST(server, parses_no_large_body_for_a_request_that_only_reads)
{
    g_autoptr(Site) site = site_new(0, 0);
    g_autofree char *request =
        g_strdup_printf("GET /later HTTP/1.0\r\n" JSON_TYPE "Content-Length: %d\r\n\r\n%*s",
                        2 * HTTP_LARGE_BODY_BYTES, 2 * HTTP_LARGE_BODY_BYTES, "{}");
    int peer = site_connect(site);
    site_send(site, peer, request);
    while (site->deferred == NULL) {
        site_turn(site);
    }
    g_assert_null(http_json_body(site->deferred, NULL));
    http_reply(site->deferred, STATUS_OK);
    close(peer);
}

TEST(server, serves_others_while_a_reply_is_deferred)
{
    g_autoptr(Site) site = site_new(0, 0);
    int peer = ask_later(site);
    assert_get(site, "/things/x", STATUS_OK, "thing");
    http_reply(site->deferred, STATUS_ACCEPTED);
    g_autofree char *reply = site_read_to_end(site, peer);
    assert_contains(reply, " 202 ");
}

TEST(server, keeps_a_deferred_request_that_outlives_it)
{
    g_autoptr(Site) site = site_new(0, 0);
    int peer = ask_later(site);
    g_clear_pointer(&site->server, http_server_free);
    g_assert_cmpstr(http_user(site->deferred), ==, "bob");
    http_reply(site->deferred, STATUS_OK);
    g_autofree char *reply = site_read_to_end(site, peer);
    g_assert_cmpstr(reply, ==, "");
}

TEST(server, sends_a_long_list_in_slices)
{
    g_autoptr(Site) site = site_new(0, 0);
    assert_get(site, "/numbers?count=3", STATUS_OK, "\r\n\r\n{\"n\":[1,2,3]}");
    assert_get(site, "/numbers?count=50000", STATUS_OK, "Transfer-Encoding: chunked");

    int peer = site_connect(site);
    site_send(site, peer,
              "GET /numbers?count=90000&step=30000 HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
    g_autofree char *reply = site_read_to_end(site, peer);
    g_assert_null(strstr(reply, "Content-Length"));
    g_assert_true(g_str_has_suffix(reply, "\r\n\r\n{\"n\":[30000,60000,90000]}"));
    g_assert_cmpint(site->lists_freed, ==, 3);
}

static int ask_endless_list(Site *site)
{
    int peer = site_connect(site);
    site_send(site, peer, "GET /numbers?count=9000000000000 HTTP/1.1\r\n\r\n");
    while (site->items_written == 0) {
        site_turn(site);
    }
    return peer;
}

TEST(server, stops_a_list_whose_reader_has_left)
{
    g_autoptr(Site) site = site_new(0, INT32_MAX);
    close(ask_endless_list(site));
    while (site->lists_freed == 0) {
        site_turn(site);
    }
    assert_get(site, "/things/x", STATUS_OK, "thing");
}

TEST(server, writes_little_ahead_of_a_stalled_reader_and_then_drops_it)
{
    g_autoptr(Site) site = site_new(0, 1000);
    int peer = ask_endless_list(site);
    while (site->lists_freed == 0) {
        site_turn(site);
    }
    g_assert_cmpint(site->items_written, <, 20000000); /* what the kernel's buffers can hold */
    close(peer);
}

TEST(server, ends_a_list_when_it_is_freed)
{
    g_autoptr(Site) site = site_new(0, 0);
    int peer = ask_endless_list(site);
    g_clear_pointer(&site->server, http_server_free);
    g_assert_cmpint(site->lists_freed, ==, 1);
    close(peer);
}

TEST(server, breaks_off_its_lists_and_goes_on_serving)
{
    g_autoptr(Site) site = site_new(0, 0);
    int peer = ask_endless_list(site);
    http_server_cut_slices(site->server);
    g_assert_cmpint(site->lists_freed, ==, 1);
    assert_get(site, "/things/x", STATUS_OK, "thing");
    close(peer);
}

TEST(server, sends_a_range_of_a_file)
{
    g_autoptr(Site) site = site_new(0, 0);
    assert_get(site, "/file?length=3", STATUS_OK, "\r\n\r\n[234]");
    assert_get(site, "/file?length=0", STATUS_OK, "\r\n\r\n[]");
    assert_get(site, "/file?length=3", STATUS_OK, "X-Content-Type-Options: nosniff");
}
