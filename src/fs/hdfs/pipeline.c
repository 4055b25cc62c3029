#include "fs/hdfs/pipeline.h"

#include "fs/hdfs/datanode.h"
#include "fs/hdfs/packet.h"
#include "fs/wait.h"
#include "os/clock.h"
#include "os/log.h"
#include "proto/build.h"

#include <string.h>

enum {
    WINDOW_PACKETS = 80,
    /* Each node waits this much longer than the next, so that the nearest to a fault reports it. */
    PATIENCE_PER_NODE_MS = 5000,
};

typedef struct {
    GBytes *bytes;
    int64_t number;
    size_t data_size;
} Sent;

struct Pipeline {
    const PipelinePlan *plan;
    Pb__PlacedBlock *block; /* whose size counts the bytes that are acknowledged */
    Pb__Token *token;
    Conduit conduit;
    Arena *arena; /* for what the NameNode says */
    Arena *scratch;
    GQueue sent;
    int64_t sent_size;
    int64_t next_number;
    int64_t last_used;
    bool is_closing; /* all data is acknowledged, and the empty packet is under way */
    size_t culprit;  /* the index of the node that the latest failure is laid to */
};

static void sent_free(void *data)
{
    g_bytes_unref(((Sent *)data)->bytes);
    g_free(data);
}

static Pb__WriteBlock *make_request(const Pipeline *pipeline, Pb__WriteBlock__Stage stage,
                                    uint64_t new_generation, Arena *arena)
{
    const Pb__PlacedBlock *placed = pipeline->block;
    Pb__Block *block = arena_memdup(arena, placed->block, sizeof *block);
    proto_set(block, size, (uint64_t)pipeline->plan->block_size); /* the room to set aside */
    Pb__WriteBlock *request = proto_new(arena, write_block);
    request->access = datanode_access(pipeline->plan->hdfs, block, pipeline->token, arena);
    request->stage = stage;
    request->node_count = (uint32_t)placed->n_nodes;
    request->acknowledged = placed->block->size;
    request->sent = (uint64_t)pipeline->sent_size;
    request->new_generation = new_generation;
    request->checksum = proto_new(arena, checksum);
    request->checksum->kind = pipeline->plan->checksum.kind;
    request->checksum->chunk_size = (uint32_t)pipeline->plan->checksum.chunk_size;
    proto_set(request, medium, placed->media[0]);
    request->volume = placed->volumes[0];
    request->n_next_nodes = request->n_next_media = request->n_next_volumes = placed->n_nodes - 1;
    request->next_nodes = placed->nodes + 1;
    request->next_media = placed->media + 1;
    request->next_volumes = placed->volumes + 1;
    return request;
}

static bool chain(Pipeline *pipeline, Pb__WriteBlock__Stage stage, uint64_t new_generation,
                  GError **error)
{
    const Pb__PlacedBlock *block = pipeline->block;
    Hdfs *hdfs = pipeline->plan->hdfs;
    g_autoptr(Arena) arena = arena_new();
    DataNodeRequest request = {
        .node = block->nodes[0],
        .token = pipeline->token,
        .operation = DATANODE_WRITE,
        .message = make_request(pipeline, stage, new_generation, arena),
        .timeout_ms = datanode_timeout_ms(hdfs) + PATIENCE_PER_NODE_MS * (int64_t)block->n_nodes,
    };
    const Pb__BlockReply *reply = datanode_ask(hdfs, &request, &pipeline->conduit, arena, error);
    pipeline->last_used = clock_boot_ms();
    pipeline->culprit = 0;
    for (size_t i = 0; reply != NULL && i < block->n_nodes; i++) {
        g_autofree char *name = datanode_name(block->nodes[i]);
        pipeline->culprit = g_strcmp0(name, reply->failed_node) == 0 ? i : pipeline->culprit;
    }
    return reply != NULL && datanode_check(reply->status, reply->message, error);
}

static bool await_ack(Pipeline *pipeline, GError **error)
{
    arena_reset(pipeline->scratch);
    pipeline->culprit = 0;
    const Pb__PacketAck *ack = conduit_receive_message(
        &pipeline->conduit, &pb__packet_ack__descriptor, pipeline->scratch, error);
    if (ack == NULL) {
        return false;
    }
    for (size_t i = MIN(ack->n_statuses, pipeline->block->n_nodes); i-- > 0;) {
        if (!datanode_check(ack->statuses[i], NULL, error)) {
            pipeline->culprit = i;
            return false;
        }
    }
    const Sent *oldest = g_queue_peek_head(&pipeline->sent);
    if (ack->number != oldest->number || ack->n_statuses != pipeline->block->n_nodes) {
        return fail(error, ERROR_INVALID, "its acknowledgements are out of order");
    }
    pipeline->block->block->size += oldest->data_size;
    sent_free(g_queue_pop_head(&pipeline->sent));
    return true;
}

static bool await_acks(Pipeline *pipeline, guint left, GError **error)
{
    while (pipeline->sent.length > left) {
        if (!await_ack(pipeline, error)) {
            return false;
        }
    }
    return true;
}

/* If it fails, the acknowledgements that came before may tell whose fault that was. */
static bool transmit(Pipeline *pipeline, const Sent *sent, GError **error)
{
    Blob bytes = blob_of_bytes(sent->bytes);
    if (!conduit_send(&pipeline->conduit, bytes.data, bytes.len, error)) {
        pipeline->conduit.timeout_ms = 0;
        await_acks(pipeline, 0, NULL);
        return false;
    }
    pipeline->last_used = clock_boot_ms();
    return true;
}

static bool transmit_all(Pipeline *pipeline, GError **error)
{
    for (const GList *link = pipeline->sent.head; link != NULL; link = link->next) {
        if (!transmit(pipeline, link->data, error)) {
            return false;
        }
    }
    return true;
}

#define remove_item(items, count, index) \
    memmove((items) + (index), (items) + (index) + 1, (--(count) - (index)) * sizeof *(items))

/* Adds the culprit's name to `failure`. */
static void drop_culprit(Pipeline *pipeline, GError **failure)
{
    Pb__PlacedBlock *block = pipeline->block;
    g_autofree char *name = datanode_name(block->nodes[pipeline->culprit]);
    g_prefix_error(failure, "DataNode %s: ", name);
    log_debug("a write goes on without %s", (*failure)->message);
    g_ptr_array_add(pipeline->plan->failed, block->nodes[pipeline->culprit]);
    remove_item(block->nodes, block->n_nodes, pipeline->culprit);
    remove_item(block->media, block->n_media, pipeline->culprit);
    remove_item(block->volumes, block->n_volumes, pipeline->culprit);
}

/* It also brings a token for that generation. */
static bool ask_generation(Pipeline *pipeline, uint64_t *generation, GError **error)
{
    const Hdfs *hdfs = pipeline->plan->hdfs;
    Pb__DfsGenerationRequest request = PB__DFS_GENERATION_REQUEST__INIT;
    request.block = pipeline->block->block;
    request.client = hdfs->client;
    const Pb__DfsBlockReply *reply =
        namenode_call(hdfs->namenode, "updateBlockForPipeline", &request, pipeline->arena, error);
    if (reply != NULL) {
        *generation = reply->block->block->generation;
        pipeline->token = reply->block->token;
    }
    return reply != NULL;
}

static bool announce_generation(Pipeline *pipeline, uint64_t generation, GError **error)
{
    const Pb__PlacedBlock *placed = pipeline->block;
    Pb__Block before = *placed->block;
    placed->block->generation = generation;
    Pb__DfsPipelineRequest request = PB__DFS_PIPELINE_REQUEST__INIT;
    request.client = pipeline->plan->hdfs->client;
    request.before = &before;
    request.after = placed->block;
    for (size_t i = 0; i < placed->n_nodes; i++) {
        proto_append(pipeline->arena, &request, nodes, placed->nodes[i]->id);
    }
    request.n_volumes = placed->n_volumes;
    request.volumes = placed->volumes;
    return namenode_tell(pipeline->plan->hdfs->namenode, "updatePipeline", &request, error);
}

/* A DataNode's failure goes to *failure, and is not the end. The NameNode's is. */
static bool chain_anew(Pipeline *pipeline, GError **failure, GError **error)
{
    conduit_close(&pipeline->conduit);
    uint64_t generation;
    if (!ask_generation(pipeline, &generation, error)) {
        return false;
    }
    if (!chain(pipeline,
               pipeline->is_closing ? PB__WRITE_BLOCK__STAGE__CLOSE_RECOVERY
                                    : PB__WRITE_BLOCK__STAGE__STREAMING_RECOVERY,
               generation, failure)) {
        return true;
    }
    if (pipeline->is_closing) { /* that recovery has ended the block */
        g_queue_clear_full(&pipeline->sent, sent_free);
    }
    if (!announce_generation(pipeline, generation, error)) {
        return false;
    }
    transmit_all(pipeline, failure);
    return true;
}

/* Gets over *failure, if that is set, and waits until at most `left` packets are under way. */
static bool settle(Pipeline *pipeline, guint left, GError **failure, GError **error)
{
    while (*failure != NULL || !await_acks(pipeline, left, failure)) {
        if (!fs_pause(&pipeline->plan->hdfs->base, 0, error)) {
            return false;
        }
        drop_culprit(pipeline, failure);
        if (pipeline->block->n_nodes == 0) {
            return fail(error, ERROR_FAILED, "all the DataNodes of a block have failed, last %s",
                        (*failure)->message);
        }
        g_clear_error(failure);
        if (!chain_anew(pipeline, failure, error)) {
            return false;
        }
    }
    return true;
}

/* DataNodes give up on a writer that is silent for long, which is no fault of theirs. */
static bool wake(Pipeline *pipeline, GError **error)
{
    g_autoptr(GError) failure = NULL;
    return clock_boot_ms() - pipeline->last_used < datanode_timeout_ms(pipeline->plan->hdfs) / 2 ||
           (chain_anew(pipeline, &failure, error) &&
            settle(pipeline, WINDOW_PACKETS, &failure, error));
}

static bool send_packet(Pipeline *pipeline, Blob data, guint left, GError **error)
{
    Packet packet = {
        .offset = pipeline->sent_size, .number = pipeline->next_number++, .data = data};
    Sent *sent = g_new(Sent, 1);
    *sent = (Sent){packet_encode(&packet, pipeline->plan->checksum), packet.number, data.len};
    g_queue_push_tail(&pipeline->sent, sent);
    pipeline->sent_size += (int64_t)data.len;
    g_autoptr(GError) failure = NULL;
    transmit(pipeline, sent, &failure);
    return settle(pipeline, left, &failure, error);
}

bool pipeline_send(Pipeline *pipeline, Blob data, GError **error)
{
    return wake(pipeline, error) && send_packet(pipeline, data, WINDOW_PACKETS, error);
}

bool pipeline_finish(Pipeline *pipeline, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!wake(pipeline, error) || !settle(pipeline, 0, &failure, error)) {
        return false;
    }
    pipeline->is_closing = true;
    return send_packet(pipeline, (Blob){0}, 0, error);
}

Pipeline *pipeline_open(const PipelinePlan *plan, Pb__PlacedBlock *block, GError **error)
{
    if (block->n_nodes == 0 || block->n_media != block->n_nodes ||
        block->n_volumes != block->n_nodes) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "the NameNode gave a block no proper place");
        return NULL;
    }
    proto_set(block->block, size, 0);
    Pipeline *pipeline = g_new(Pipeline, 1);
    *pipeline = (Pipeline){.plan = plan,
                           .block = block,
                           .token = block->token,
                           .arena = arena_new(),
                           .scratch = arena_new()};
    GError *failure = NULL;
    if (!chain(pipeline, PB__WRITE_BLOCK__STAGE__CREATE, 0, &failure)) {
        drop_culprit(pipeline, &failure);
        g_propagate_error(error, failure);
        g_clear_pointer(&pipeline, pipeline_free);
    }
    return pipeline;
}

void pipeline_free(Pipeline *pipeline)
{
    if (pipeline != NULL) {
        conduit_close(&pipeline->conduit);
        g_queue_clear_full(&pipeline->sent, sent_free);
        arena_free(pipeline->scratch);
        arena_free(pipeline->arena);
        g_free(pipeline);
    }
}
