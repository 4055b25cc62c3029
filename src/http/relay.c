#include "core/list.h"
#include "http/internal.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <sys/resource.h>

enum {
    AHEAD_BYTES = 256 * 1024, /* that the caller has not taken, at which reading pauses */
};

struct HttpRelay {
    Resolver *resolver;
    List trips;
    int max_trips;
};

/* One request on its way. It is the state of the request's slices, and so ends with it. */
typedef struct {
    Link link;
    HttpRequest *request;
    HttpDetour detour;
    Lookup *lookup;
    HttpCall *call;
    bool has_begun; /* the head has been sent on */
    bool is_paused;
    bool is_sending;  /* a piece that the caller has not taken whole */
    bool is_complete; /* the other server's reply */
} Trip;

HttpRelay *http_relay_new(Loop *loop)
{
    HttpRelay *relay = g_new(HttpRelay, 1);
    relay->resolver = resolver_new(loop);
    list_init(&relay->trips);
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    relay->max_trips = (int)MIN(HTTP_MAX_RELAYED, descriptors.rlim_cur / 16);
    return relay;
}

void http_relay_free(HttpRelay *relay)
{
    if (relay != NULL) {
        resolver_free(relay->resolver);
        g_free(relay);
    }
}

static void trip_free(void *data)
{
    Trip *trip = data;
    link_remove(&trip->link);
    lookup_cancel(trip->lookup);
    http_call_cancel(trip->call);
    g_free(trip);
}

/* Frees the trip. Once the head has gone, only a closed connection can tell of a failure. */
static void abandon(Trip *trip, const GError *error)
{
    if (trip->has_begun) {
        evhttp_connection_free(evhttp_request_get_connection(trip->request->wire));
    } else if (error_code(error) == ERROR_UNREACHABLE || error_code(error) == ERROR_CONFIG) {
        http_reply_error_as(trip->request, STATUS_BAD_GATEWAY, error);
    } else {
        http_reply_error(trip->request, error);
    }
}

static void end_reply(Trip *trip)
{
    struct evhttp_request *wire = trip->request->wire;
    request_free(trip->request);
    evhttp_send_reply_end(wire);
}

/* The deadline for the head; or later, the turn at which to end the reply. */
static void on_timer(void *data)
{
    Trip *trip = data;
    if (trip->is_complete) {
        end_reply(trip);
        return;
    }
    g_autoptr(GError) error = g_error_new(
        WEFT_ERROR, ERROR_UNREACHABLE, "%s://%s: no answer in time",
        http_agent_scheme(trip->detour.get.agent), host_port_text(&trip->detour.get.server).text);
    abandon(trip, error);
}

static void on_head(const HttpHead *head, void *data)
{
    Trip *trip = data;
    g_autoptr(GError) error = NULL;
    if (!trip->detour.on_head(trip->request, head, trip->detour.data, &error)) {
        abandon(trip, error);
        return;
    }
    trip->has_begun = true;
    timer_stop(trip->request->slices.timer);
    reply_start(trip->request, head->status);
}

static size_t untaken_bytes(const Trip *trip)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(trip->request->wire);
    return evbuffer_get_length(
        bufferevent_get_output(evhttp_connection_get_bufferevent(connection)));
}

/*
 * With TLS this news comes late, when more may have been added. Were the reply ended by then,
 * evhttp would take it for the news that all has gone.
 */
static void on_taken(struct evhttp_connection *connection G_GNUC_UNUSED, void *data)
{
    Trip *trip = data;
    if (untaken_bytes(trip) > 0) {
        return;
    }
    trip->is_sending = false;
    if (trip->is_complete) {
        timer_soon(trip->request->slices.timer);
    } else if (trip->is_paused) {
        trip->is_paused = false;
        call_set_reading(trip->call, true);
    }
}

static void on_piece(const char *bytes, size_t size, void *data)
{
    Trip *trip = data;
    struct evhttp_request *wire = trip->request->wire;
    struct evbuffer *chunk = evbuffer_new();
    evbuffer_add(chunk, bytes, size);
    evhttp_send_reply_chunk_with_cb(wire, chunk, on_taken, trip);
    evbuffer_free(chunk);
    trip->is_sending = true;
    if (untaken_bytes(trip) > AHEAD_BYTES) {
        trip->is_paused = true;
        call_set_reading(trip->call, false);
    }
}

static void on_done(const GError *error, void *data)
{
    Trip *trip = data;
    trip->call = NULL;
    if (error != NULL) {
        abandon(trip, error);
        return;
    }
    trip->is_complete = true;
    if (!trip->is_sending) {
        end_reply(trip);
    }
}

static void on_resolved(const SocketAddress *address, const GError *failure, void *data)
{
    Trip *trip = data;
    const HttpDetour *detour = &trip->detour;
    trip->lookup = NULL;
    Forward forward = {
        .get = &detour->get,
        .address = address,
        .method = evhttp_request_get_command(trip->request->wire),
        .headers = detour->headers,
        .body = trip->request->body,
        .on_head = on_head,
        .on_piece = on_piece,
        .on_done = on_done,
    };
    g_autoptr(GError) refusal = NULL;
    if (failure != NULL) {
        abandon(trip, failure);
    } else if (detour->on_address != NULL &&
               !detour->on_address(address, &forward.source, detour->data, &refusal)) {
        abandon(trip, refusal);
    } else {
        trip->call = call_forward(trip->request->loop, &forward, trip);
    }
}

static bool check_room(HttpRelay *relay, const HostPort *server, GError **error)
{
    int all = 0;
    int same = 0;
    list_for_each (&relay->trips, Trip, link, trip) {
        const HostPort *other = &trip->detour.get.server;
        all++;
        same += other->port == server->port && g_ascii_strcasecmp(other->host, server->host) == 0;
    }
    if (same >= HTTP_MAX_RELAYED_TO_SERVER) {
        return fail(error, ERROR_UNREACHABLE, "%d requests to %s are under way, which is the limit",
                    same, host_port_text(server).text);
    }
    return all < relay->max_trips ||
           fail(error, ERROR_UNREACHABLE, "%d requests are being relayed, which is the limit", all);
}

void http_relay(HttpRelay *relay, HttpRequest *request, const HttpDetour *detour)
{
    g_autoptr(GError) error = NULL;
    if (!check_room(relay, &detour->get.server, &error)) {
        http_set_header(request, "Retry-After", "1");
        http_reply_error_as(request, STATUS_UNAVAILABLE, error);
        return;
    }
    g_clear_pointer(&request->json, json_decref); /* the bytes are passed on, and may wait long */
    Trip *trip = g_new(Trip, 1);
    *trip = (Trip){.request = request, .detour = *detour};
    list_append(&relay->trips, &trip->link);
    request->slices = (Slices){
        .state = trip,
        .free_state = trip_free,
        .timer = timer_new(request->loop, on_timer, trip),
    };
    timer_start(request->slices.timer, detour->get.idle_ms);
    trip->lookup = resolver_lookup(relay->resolver, &detour->get.server, on_resolved, trip);
}
