#include "nm/shuffle/shuffle.h"

#include "auth/credentials.h"
#include "core/list.h"
#include "nm/shuffle/reply.h"
#include "nm/shuffle/transfer.h"
#include "os/crowd.h"
#include "os/log.h"
#include "os/refusals.h"
#include "os/worker.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ACCEPTS_PER_TURN = 16,
    ACCEPT_RETRY_MS = 1000,
    LINGER_MS = 2000,
    DISPLACEABLE_MS = 10 * 1000, /* for which a reducer has read nothing */
};

typedef struct {
    AppId app;
    char *user;
    GBytes *secret;
} ShuffleJob;

struct Shuffle {
    Loop *loop;
    const Conf *conf;
    Tls *tls; /* NULL unless the shuffle is encrypted */
    uint16_t port;
    struct event *listener;
    Timer *accept_retry;
    GHashTable *jobs; /* ShuffleJob by AppId */
    MapOutputs *outputs;
    WorkerPool *senders;
    List connections;
    size_t count;
    Crowd *crowd;      /* in which those that have signed a request are clients */
    size_t max_served; /* of those */
    ShuffleFigures figures;
};

/* While a worker has its transfer, it has neither a watch nor a deadline, and so is not freed. */
typedef struct {
    Shuffle *shuffle;
    Link link;
    Seat seat;
    bool is_client;
    bool is_with_worker;
    bool is_evicted;
    int64_t paused_at;
    Outlet outlet;
    SocketAddress peer;
    struct event *watch;
    Timer *deadline;
    GByteArray *input;
    bool refused;
    Arena *arena; /* for one request */
    Transfer *transfer;
    TransferState state;
} Connection;

static void on_readable(int socket, short events, void *data);
static void on_writable(int socket, short events, void *data);
static void take_request(Connection *connection);

static void end_transfer(Connection *connection)
{
    if (connection->transfer != NULL) {
        ShuffleFigures *figures = &connection->shuffle->figures;
        figures->sent_bytes += transfer_output_bytes(connection->transfer);
        figures->succeeded += transfer_has_succeeded(connection->transfer);
        figures->failed += !transfer_has_succeeded(connection->transfer);
        transfer_close(g_steal_pointer(&connection->transfer));
    }
}

static void connection_free(void *data)
{
    Connection *connection = data;
    connection->shuffle->count--;
    seat_leave(&connection->seat);
    link_remove(&connection->link);
    end_transfer(connection);
    arena_free(connection->arena);
    g_byte_array_unref(connection->input);
    timer_free(connection->deadline);
    event_free(connection->watch);
    outlet_close(&connection->outlet);
    g_free(connection);
}

static void on_evicted(void *data)
{
    Connection *connection = data;
    if (connection->is_with_worker) {
        connection->is_evicted = true;
        seat_leave(&connection->seat);
    } else {
        connection_free(connection);
    }
}

/* For one event. No other is being watched for. */
static void watch(Connection *connection, short event)
{
    event_assign(connection->watch, loop_base(connection->shuffle->loop), connection->outlet.socket,
                 event, event == EV_READ ? on_readable : on_writable, connection);
    event_add(connection->watch, NULL);
    if (event == EV_READ && outlet_holds_input(&connection->outlet)) {
        event_active(connection->watch, EV_READ, 0);
    }
}

static void await(Connection *connection, short event, int64_t timeout_ms)
{
    watch(connection, event);
    timer_start(connection->deadline, timeout_ms);
}

/* It reads on for a while, since closing over unread bytes would destroy the reply on its way. */
static void refuse(Connection *connection, const char *reply)
{
    outlet_send(&connection->outlet, reply, strlen(reply));
    outlet_stop_sending(&connection->outlet);
    connection->refused = true;
    seat_reset(&connection->seat);
    connection->shuffle->figures.failed++;
    await(connection, EV_READ, LINGER_MS);
}

static void advance(void *data)
{
    Connection *connection = data;
    connection->state = transfer_advance(connection->transfer);
}

static int keep_alive_seconds(const Shuffle *shuffle)
{
    int seconds = (int)conf_int(shuffle->conf, SETTING_SHUFFLE_KEEP_ALIVE_SECS);
    return seconds > 0 ? seconds : SHUFFLE_REQUEST_TIMEOUT_MS / 1000;
}

static void on_advanced(void *data)
{
    Connection *connection = data;
    connection->is_with_worker = false;
    if (connection->is_evicted || connection->state == TRANSFER_OVER) {
        connection_free(connection);
    } else if (connection->state == TRANSFER_PAUSED) {
        connection->paused_at = loop_now(connection->shuffle->loop);
        await(connection, EV_WRITE, SHUFFLE_STALL_TIMEOUT_MS);
    } else {
        end_transfer(connection);
        arena_reset(connection->arena);
        timer_start(connection->deadline, keep_alive_seconds(connection->shuffle) * INT64_C(1000));
        take_request(connection);
    }
}

static void hand_to_worker(Connection *connection)
{
    timer_stop(connection->deadline);
    connection->is_with_worker = true;
    seat_note_progress(&connection->seat);
    worker_submit(connection->shuffle->senders, &(JobSteps){.work = advance, .done = on_advanced},
                  connection);
}

static void on_writable(int socket G_GNUC_UNUSED, short events G_GNUC_UNUSED, void *data)
{
    hand_to_worker(data);
}

/* A reducer holds a broken transfer against the map, which may be run again; a 429 it does not. */
static bool is_unused(const void *data)
{
    const Connection *connection = data;
    return connection->transfer == NULL ||
           (!connection->is_with_worker &&
            loop_now(connection->shuffle->loop) - connection->paused_at >= DISPLACEABLE_MS);
}

/* Only signed requests count against the limit, or a stranger could use it up. */
static bool become_client(Connection *connection, const char *user, GError **error)
{
    const Shuffle *shuffle = connection->shuffle;
    if (!connection->is_client && crowd_count(shuffle->crowd, RANK_CLIENT) >= shuffle->max_served &&
        !crowd_displace(shuffle->crowd, user, is_unused)) {
        return fail(error, ERROR_UNREACHABLE, "%zu connections are being served already",
                    shuffle->max_served);
    }
    connection->is_client = true;
    seat_name_user(&connection->seat, user);
    seat_set_rank(&connection->seat, RANK_CLIENT);
    return true;
}

static bool begin_transfer(Connection *connection, Blob bytes, GError **error)
{
    const Shuffle *shuffle = connection->shuffle;
    Arena *arena = connection->arena;
    const ShuffleRequest *request = shuffle_request_parse(arena, bytes, error);
    if (request == NULL) {
        return false;
    }
    const ShuffleJob *job = g_hash_table_lookup(shuffle->jobs, &request->app);
    if (job == NULL) {
        return fail(error, ERROR_DENIED, "This node has no secret of %s",
                    app_id_text(request->app).text);
    }
    const char *reply_hash =
        shuffle_request_verify(arena, request, shuffle->port, blob_of_bytes(job->secret), error);
    if (reply_hash == NULL || !become_client(connection, job->user, error)) {
        return false;
    }
    bool keep_alive = request->keep_alive || conf_bool(shuffle->conf, SETTING_SHUFFLE_KEEP_ALIVE);
    connection->transfer = transfer_new(&(TransferSpec){
        .arena = arena,
        .outputs = shuffle->outputs,
        .request = request,
        .user = arena_strdup(arena, job->user),
        .reply_hash = reply_hash,
        .keep_alive_seconds = keep_alive ? keep_alive_seconds(shuffle) : 0,
        .outlet = &connection->outlet,
    });
    return true;
}

/* Serves the request that the input begins with, or waits for the rest of it. */
static void take_request(Connection *connection)
{
    GByteArray *input = connection->input;
    size_t size = shuffle_request_size(blob_of(input->data, input->len));
    g_autoptr(GError) error = NULL;
    if (size == 0 && input->len < SHUFFLE_MAX_REQUEST_BYTES) {
        watch(connection, EV_READ);
        return;
    }
    if (size == 0) {
        g_set_error(&error, WEFT_ERROR, ERROR_LIMIT, "A request may have at most %d bytes",
                    SHUFFLE_MAX_REQUEST_BYTES);
    } else if (begin_transfer(connection, blob_of(input->data, size), &error)) {
        g_byte_array_remove_range(input, 0, size);
        hand_to_worker(connection);
        return;
    }
    HostPort peer = socket_address_numeric(&connection->peer);
    log_refusal(peer.host, "Refusing a shuffle to %s: %s", peer.host, error->message);
    g_byte_array_set_size(input, 0);
    refuse(connection, error_code(error) == ERROR_UNREACHABLE
                           ? shuffle_reply_busy(connection->arena)
                           : shuffle_reply_refusal(connection->arena, error));
}

static void log_tls_fault(const Connection *connection)
{
    if (connection->outlet.fault != NULL) {
        HostPort peer = socket_address_numeric(&connection->peer);
        log_refusal(peer.host, "TLS with %s has failed: %s", peer.host, connection->outlet.fault);
    }
}

static void receive(Connection *connection)
{
    uint8_t bytes[SHUFFLE_MAX_REQUEST_BYTES];
    ssize_t size =
        outlet_receive(&connection->outlet, bytes, sizeof bytes - connection->input->len);
    bool is_over = size == 0 || (size < 0 && errno != EAGAIN);
    seat_hold(&connection->seat, outlet_held_bytes(&connection->outlet));
    if (is_over) {
        log_tls_fault(connection);
        connection_free(connection);
    } else if (size < 0 || connection->refused) {
        watch(connection, EV_READ);
    } else {
        g_byte_array_append(connection->input, bytes, size);
        take_request(connection);
    }
}

static void receive_in_turn(void *data)
{
    Connection *connection = data;
    Stint stint;
    if (seat_begin_stint(&connection->seat, &stint)) {
        receive(connection);
        stint_end(&stint);
    }
}

static void on_readable(int socket G_GNUC_UNUSED, short events G_GNUC_UNUSED, void *data)
{
    receive_in_turn(data);
}

static void connection_open(Shuffle *shuffle, int socket, const SocketAddress *peer)
{
    crowd_make_room(shuffle->crowd);
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){
        .shuffle = shuffle,
        .outlet = outlet_open(socket, shuffle->tls),
        .peer = *peer,
        .watch = event_new(loop_base(shuffle->loop), socket, EV_READ, on_readable, connection),
        .deadline = timer_new(shuffle->loop, connection_free, connection),
        .input = g_byte_array_new(),
        .arena = arena_new(),
    };
    list_append(&shuffle->connections, &connection->link);
    seat_take(&connection->seat, shuffle->crowd, peer, connection);
    shuffle->count++;
    await(connection, EV_READ, SHUFFLE_REQUEST_TIMEOUT_MS);
}

static void on_acceptable(int listener, short events G_GNUC_UNUSED, void *data)
{
    Shuffle *shuffle = data;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        SocketAddress peer;
        int socket = net_accept(listener, &peer);
        if (socket < 0) {
            if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
                log_warn("Cannot accept a connection to the shuffle: %s", g_strerror(errno));
                event_del(shuffle->listener); /* or the loop would spin */
                timer_start(shuffle->accept_retry, ACCEPT_RETRY_MS);
            }
            return;
        }
        connection_open(shuffle, socket, &peer);
    }
}

static void resume_accepting(void *data)
{
    event_add(((Shuffle *)data)->listener, NULL);
}

static void job_free(void *data)
{
    ShuffleJob *job = data;
    g_bytes_unref(job->secret);
    g_free(job->user);
    g_free(job);
}

/* Anyone can connect, and a connection may hold a file too. Containers need descriptors as well. */
static size_t most_connections(void)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return MIN(SHUFFLE_MAX_CONNECTIONS, descriptors.rlim_cur / 4);
}

Shuffle *shuffle_new(Loop *loop, const Conf *conf, const char *const *roots, GError **error)
{
    g_autoptr(Tls) tls = NULL;
    if (conf_bool(conf, SETTING_SHUFFLE_TLS) &&
        (tls = tls_for_server(conf, SETTING_TLS_CLIENT_CERTIFICATES, error)) == NULL) {
        return NULL;
    }
    /* Reducers call the host by which they know the node. */
    HostPort address = conf_listen_address(conf, SETTING_NM_ADDRESS);
    address.port = (uint16_t)conf_int(conf, SETTING_SHUFFLE_PORT);
    int listener = net_listen(&address, error);
    if (listener < 0) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_SHUFFLE_PORT));
        return NULL;
    }
    int threads = (int)conf_int(conf, SETTING_SHUFFLE_THREADS);
    size_t cache_bytes = (size_t)conf_int(conf, SETTING_SHUFFLE_INDEX_CACHE_MB) * 1024 * 1024;
    int64_t limit = conf_int(conf, SETTING_SHUFFLE_MAX_CONNECTIONS);
    size_t most = most_connections();
    /* The rest is for strangers, who then make room for each other and break off no transfer. */
    size_t most_served = most - most / 4;
    Shuffle *shuffle = g_new(Shuffle, 1);
    *shuffle = (Shuffle){
        .loop = loop,
        .conf = conf,
        .tls = g_steal_pointer(&tls),
        .port = address.port,
        .crowd = crowd_new(
            loop,
            &(CrowdOptions){.connections = most, .evict = on_evicted, .resume = receive_in_turn}),
        .max_served = limit > 0 ? MIN((size_t)limit, most_served) : most_served,
        .listener =
            event_new(loop_base(loop), listener, EV_READ | EV_PERSIST, on_acceptable, shuffle),
        .accept_retry = timer_new(loop, resume_accepting, shuffle),
        .jobs = g_hash_table_new_full(app_id_hash, app_id_equal, NULL, job_free),
        .outputs = map_outputs_new(roots, cache_bytes),
        .senders = worker_pool_new(loop, threads > 0 ? threads : 2 * (int)g_get_num_processors()),
    };
    list_init(&shuffle->connections);
    event_add(shuffle->listener, NULL);
    log_info("MapReduce's shuffle listens on %s", host_port_text(&address).text);
    return shuffle;
}

void shuffle_free(Shuffle *shuffle)
{
    worker_pool_free(shuffle->senders);
    list_for_each (&shuffle->connections, Connection, link, connection) {
        connection_free(connection);
    }
    crowd_free(shuffle->crowd);
    tls_free(shuffle->tls);
    map_outputs_free(shuffle->outputs);
    g_hash_table_unref(shuffle->jobs);
    timer_free(shuffle->accept_retry);
    int listener = event_get_fd(shuffle->listener);
    event_free(shuffle->listener);
    close(listener);
    g_free(shuffle);
}

ShuffleFigures shuffle_figures(const Shuffle *shuffle)
{
    ShuffleFigures figures = shuffle->figures;
    figures.connections = (int64_t)shuffle->count;
    return figures;
}

GBytes *shuffle_metadata(const Shuffle *shuffle)
{
    uint32_t port = GUINT32_TO_BE(shuffle->port);
    return g_bytes_new(&port, sizeof port);
}

bool shuffle_add_job(Shuffle *shuffle, AppId app, const char *user, Blob data, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__Token *token = credentials_decode_token(arena, data, error);
    if (token == NULL) {
        return false;
    }
    if (token->password.len == 0) {
        return fail(error, ERROR_INVALID, "the job's token has no secret");
    }
    ShuffleJob *job = g_new(ShuffleJob, 1);
    *job =
        (ShuffleJob){app, g_strdup(user), g_bytes_new(token->password.data, token->password.len)};
    g_hash_table_replace(shuffle->jobs, &job->app, job);
    return true;
}

void shuffle_remove_job(Shuffle *shuffle, AppId app)
{
    g_hash_table_remove(shuffle->jobs, &app);
}
