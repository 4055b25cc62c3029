#include "nm/shuffle/transfer.h"

#include "nm/shuffle/reply.h"
#include "os/log.h"
#include "proto/writable.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    TURN_BYTES = 8 * 1024 * 1024, /* after which other reducers get the thread */
    MAX_HELD_FILES = 20,          /* between checking them and sending them, within one turn */
};

/* What is left to send of some text, and then of a stretch of a file. */
typedef struct {
    Blob text;
    const char *map;
    int fd; /* -1 unless it is open now */
    off_t offset;
    int64_t length;
} Piece;

struct Transfer {
    TransferSpec spec;
    Piece *pieces; /* the head of the reply, and one for each map; NULL before the first turn */
    size_t count;
    size_t next;
    int64_t output_bytes;
    bool is_refusal;
};

Transfer *transfer_new(const TransferSpec *spec)
{
    return arena_memdup(spec->arena, &(Transfer){.spec = *spec}, sizeof(Transfer));
}

static void close_piece(Piece *piece)
{
    if (piece->fd >= 0) {
        close(piece->fd);
        piece->fd = -1;
    }
}

static void close_pieces_from(Transfer *transfer, size_t first)
{
    for (size_t i = first; i < transfer->count; i++) {
        close_piece(&transfer->pieces[i]);
    }
}

void transfer_close(Transfer *transfer)
{
    close_pieces_from(transfer, 0);
}

static Piece text_piece(const char *text)
{
    return (Piece){.text = blob_of(text, strlen(text)), .fd = -1};
}

/* Logs a failure, and gives it as this node's, whatever its code was. */
static int open_map(const TransferSpec *spec, const char *map, Partition *partition, GError **error)
{
    const ShuffleRequest *request = spec->request;
    PartitionName name = {spec->user, request->app, map, request->reduce};
    g_autoptr(GError) cause = NULL;
    int fd = map_outputs_open(spec->outputs, &name, partition, &cause);
    if (fd < 0) {
        g_autofree char *text =
            g_strdup_printf("Cannot shuffle the output of %s: %s", map, cause->message);
        log_warn("%s", text);
        g_set_error_literal(error, WEFT_ERROR, ERROR_FAILED, text);
    }
    return fd;
}

static Blob shuffle_header(const TransferSpec *spec, const char *map, const Partition *partition)
{
    g_autoptr(GByteArray) header = g_byte_array_new();
    writable_put_text(header, map);
    writable_put_vlong(header, partition->length);
    writable_put_vlong(header, partition->raw_length);
    writable_put_vlong(header, spec->request->reduce);
    return blob_copy(spec->arena, blob_of(header->data, header->len));
}

/* Every file is checked before a byte is sent, since only then can the status still tell. */
static void plan(Transfer *transfer)
{
    const TransferSpec *spec = &transfer->spec;
    transfer->pieces = arena_array(spec->arena, Piece, 1 + spec->request->map_count);
    transfer->pieces[transfer->count++] = text_piece("");
    int64_t total = 0;
    for (size_t i = 0; i < spec->request->map_count; i++) {
        const char *map = spec->request->maps[i];
        g_autoptr(GError) error = NULL;
        Partition partition;
        int fd = open_map(spec, map, &partition, &error);
        if (fd < 0) {
            transfer_close(transfer);
            transfer->pieces[0] = text_piece(shuffle_reply_refusal(spec->arena, error));
            transfer->count = 1;
            transfer->is_refusal = true;
            transfer->spec.keep_alive_seconds = 0;
            return;
        }
        Piece *piece = &transfer->pieces[transfer->count++];
        *piece = (Piece){shuffle_header(spec, map, &partition), map, fd, partition.offset,
                         partition.length};
        total += (int64_t)piece->text.len + piece->length;
        if (i >= MAX_HELD_FILES) {
            close_piece(piece);
        }
    }
    transfer->pieces[0] = text_piece(
        shuffle_reply_head(spec->arena, spec->reply_hash, total, spec->keep_alive_seconds));
}

/* These two give the bytes sent; or 0 if the socket is full, or -1 if the reply must break off. */
static ssize_t send_text(const Transfer *transfer, Piece *piece)
{
    ssize_t sent = outlet_send(transfer->spec.outlet, piece->text.data, piece->text.len);
    if (sent < 0) {
        return errno == EAGAIN ? 0 : -1;
    }
    piece->text = blob_of(piece->text.data + sent, piece->text.len - sent);
    return sent;
}

static ssize_t send_file(const Transfer *transfer, Piece *piece)
{
    Partition unchanged;
    if (piece->fd < 0 &&
        (piece->fd = open_map(&transfer->spec, piece->map, &unchanged, NULL)) < 0) {
        return -1;
    }
    ssize_t sent = outlet_send_file(transfer->spec.outlet, piece->fd, &piece->offset,
                                    MIN(piece->length, TURN_BYTES));
    if (sent > 0) {
        piece->length -= sent;
        return sent;
    }
    if (sent < 0 && errno == EAGAIN) {
        return 0;
    }
    if (sent == 0 || (errno != EPIPE && errno != ECONNRESET)) {
        log_warn("Cannot shuffle the output of %s: %s", piece->map,
                 sent == 0 ? "it has been cut short" : g_strerror(errno));
    }
    return -1;
}

static TransferState send_pieces(Transfer *transfer)
{
    for (ssize_t budget = TURN_BYTES; transfer->next < transfer->count;) {
        Piece *piece = &transfer->pieces[transfer->next];
        if (piece->text.len == 0 && piece->length == 0) {
            close_piece(piece);
            transfer->next++;
            continue;
        }
        if (budget <= 0) {
            return TRANSFER_PAUSED;
        }
        bool is_text = piece->text.len > 0;
        ssize_t sent = (is_text ? send_text : send_file)(transfer, piece);
        if (sent <= 0) {
            return sent == 0 ? TRANSFER_PAUSED : TRANSFER_OVER;
        }
        budget -= sent;
        transfer->output_bytes += is_text ? 0 : sent;
    }
    return transfer->spec.keep_alive_seconds > 0 ? TRANSFER_REUSABLE : TRANSFER_OVER;
}

static void cork(int socket, int on)
{
    setsockopt(socket, IPPROTO_TCP, TCP_CORK, &on, sizeof on);
}

TransferState transfer_advance(Transfer *transfer)
{
    if (transfer->pieces == NULL) {
        plan(transfer);
    }
    cork(transfer->spec.outlet->socket, true); /* so that small partitions share packets */
    TransferState state = send_pieces(transfer);
    cork(transfer->spec.outlet->socket, false);
    close_pieces_from(transfer, transfer->next + 1); /* a reducer that stalls holds one file */
    return state;
}

int64_t transfer_output_bytes(const Transfer *transfer)
{
    return transfer->output_bytes;
}

bool transfer_has_succeeded(const Transfer *transfer)
{
    return transfer->count > 0 && transfer->next == transfer->count && !transfer->is_refusal;
}
