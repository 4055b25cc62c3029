#include "fs/hdfs/replica.h"

#include <inttypes.h>

static bool take_reply(Replica *replica, const Pb__BlockReply *reply, int64_t offset,
                       GError **error)
{
    if (!datanode_check(reply->status, reply->message, error)) {
        return false;
    }
    const Pb__BlockReply__Stream *stream = reply->stream;
    if (stream == NULL || stream->offset > (uint64_t)offset ||
        (uint64_t)offset - stream->offset >= stream->checksum->chunk_size) {
        return fail(error, ERROR_INVALID, "it does not begin where it was asked to");
    }
    replica->next = (int64_t)stream->offset;
    return checksum_init(&replica->checksum, stream->checksum->kind, stream->checksum->chunk_size,
                         error);
}

static Pb__BlockReply *ask(Replica *replica, const Pb__DataNode *node, const Pb__ReadBlock *read,
                           GError **error)
{
    Hdfs *hdfs = replica->hdfs;
    DataNodeRequest request = {node, read->access->target->token, DATANODE_READ, read,
                               datanode_timeout_ms(hdfs)};
    if (conduit_is_open(&hdfs->spare) && g_str_equal(hdfs->spare_uuid, node->id->uuid)) {
        replica->conduit = hdfs->spare;
        hdfs->spare = (Conduit){0};
        Pb__BlockReply *reply =
            datanode_ask(hdfs, &request, &replica->conduit, replica->arena, NULL);
        if (reply != NULL) {
            return reply;
        }
        conduit_close(&replica->conduit); /* a DataNode keeps it for a few seconds only */
    }
    return datanode_ask(hdfs, &request, &replica->conduit, replica->arena, error);
}

bool replica_open(Replica *replica, Hdfs *hdfs, const Pb__PlacedBlock *block,
                  const Pb__DataNode *node, int64_t offset, int64_t end, GError **error)
{
    replica_clear(replica);
    *replica = (Replica){.hdfs = hdfs,
                         .uuid = node->id->uuid,
                         .end = end,
                         .body = g_byte_array_new(),
                         .arena = arena_new()};
    Pb__ReadBlock request = PB__READ_BLOCK__INIT;
    request.access = datanode_access(hdfs, block->block, block->token, replica->arena);
    request.offset = (uint64_t)offset;
    request.size = (uint64_t)(end - offset);
    const Pb__BlockReply *reply = ask(replica, node, &request, error);
    if (reply == NULL || !take_reply(replica, reply, offset, error)) {
        conduit_close(&replica->conduit);
        return false;
    }
    return true;
}

static bool receive_packet(Replica *replica, GByteArray *body, Packet *packet, GError **error)
{
    uint8_t prefix[PACKET_PREFIX_SIZE];
    size_t size;
    if (!conduit_receive(&replica->conduit, prefix, sizeof prefix, error) ||
        !packet_parse_prefix(prefix, &size, error)) {
        return false;
    }
    g_byte_array_set_size(body, (guint)size);
    arena_reset(replica->arena);
    return conduit_receive(&replica->conduit, body->data, size, error) &&
           packet_parse(prefix, blob_of(body->data, size), replica->checksum, replica->arena,
                        packet, error);
}

static bool check_packet(Replica *replica, const Packet *packet, GError **error)
{
    if (packet->offset != replica->next || packet->data.len == 0) {
        return fail(error, ERROR_INVALID, "it did not send the bytes from %" PRId64 " of the block",
                    replica->next);
    }
    replica->is_corrupt = !checksum_matches(replica->checksum, packet->data, packet->sums);
    return !replica->is_corrupt ||
           fail(error, ERROR_INVALID, "a checksum is wrong after byte %" PRId64 " of the block",
                packet->offset);
}

/* Whether the DataNode now waits for another request. All the data is here in any case. */
static bool conclude(Replica *replica)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Packet last;
    if (!receive_packet(replica, bytes, &last, NULL) || last.data.len > 0) {
        return false;
    }
    Pb__ReadOutcome outcome = PB__READ_OUTCOME__INIT;
    outcome.status = PB__BLOCK_STATUS__BLOCK_CHECKSUM_OK;
    proto_put_delimited(g_byte_array_set_size(bytes, 0), &outcome);
    return conduit_send(&replica->conduit, bytes->data, bytes->len, NULL);
}

static void take_leave(Replica *replica)
{
    if (conclude(replica)) {
        Hdfs *hdfs = replica->hdfs;
        conduit_close(&hdfs->spare);
        g_free(hdfs->spare_uuid);
        hdfs->spare = replica->conduit;
        hdfs->spare_uuid = g_strdup(replica->uuid);
        replica->conduit = (Conduit){0};
    }
    conduit_close(&replica->conduit);
}

bool replica_advance(Replica *replica, GError **error)
{
    replica->conduit.promised = replica->end - replica->next;
    if (!receive_packet(replica, replica->body, &replica->packet, error) ||
        !check_packet(replica, &replica->packet, error)) {
        replica->packet = (Packet){0};
        conduit_close(&replica->conduit);
        return false;
    }
    replica->next += (int64_t)replica->packet.data.len;
    if (replica->next >= replica->end) {
        take_leave(replica);
    }
    return true;
}

void replica_clear(Replica *replica)
{
    conduit_close(&replica->conduit);
    g_clear_pointer(&replica->body, g_byte_array_unref);
    g_clear_pointer(&replica->arena, arena_free);
    *replica = (Replica){0};
}
