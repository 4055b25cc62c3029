/*
 * A DataNode's packet, after a byte that chooses the checksum. What parses survives a round trip.
 */
#include "fs/hdfs/packet.h"
#include "fuzz.h"

static bool parse(Blob bytes, Checksum checksum, Arena *arena, Packet *packet)
{
    size_t size;
    return bytes.len >= PACKET_PREFIX_SIZE && packet_parse_prefix(bytes.data, &size, NULL) &&
           size == bytes.len - PACKET_PREFIX_SIZE &&
           packet_parse(bytes.data, blob_of(bytes.data + PACKET_PREFIX_SIZE, size), checksum, arena,
                        packet, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Checksum checksum;
    Packet packet, again;
    if (size == 0 || !checksum_init(&checksum, (data[0] & 3) % 3, data[0] >> 2, NULL) ||
        !parse(blob_of(data + 1, size - 1), checksum, arena, &packet)) {
        return 0;
    }
    checksum_matches(checksum, packet.data, packet.sums);
    g_autoptr(GBytes) encoded = packet_encode(&packet, checksum);
    g_assert_true(parse(blob_of_bytes(encoded), checksum, arena, &again));
    g_assert_true(checksum_matches(checksum, again.data, again.sums));
    g_assert_cmpint(again.offset, ==, packet.offset);
    g_assert_cmpmem(again.data.data, again.data.len, packet.data.data, packet.data.len);
    return 0;
}
