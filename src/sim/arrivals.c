#include "sim/arrivals.h"

#include "sim/actor.h"
#include "sim/draw.h"

/* The copies of one AppGroup that have yet to come. */
typedef struct {
    HeapItem place; /* by the time of the next, and then as in the workload */
    guint index;
    int next_copy;
} Stream;

struct Arrivals {
    uint64_t seed;
    Stream *streams;
    Heap coming;
    Alarm next;
};

enum {
    PART_ACTOR,
    PART_GAP,
};

static void expect(Arrivals *arrivals, Stream *stream, int64_t when)
{
    heap_put(&arrivals->coming, &stream->place, (HeapKey){{(double)when, stream->index}});
}

static void submit_next(void *context, void *subject);

static void arrange(Player *player, Arrivals *arrivals)
{
    const Stream *first = heap_first(&arrivals->coming, Stream, place);
    if (first != NULL) {
        alarm_set(&player->alarms, &arrivals->next, (int64_t)first->place.key.part[0], submit_next,
                  arrivals);
    }
}

static void submit_next(void *context, void *subject)
{
    Player *player = context;
    Arrivals *arrivals = subject;
    Stream *stream = heap_first(&arrivals->coming, Stream, place);
    const AppGroup *group = &g_array_index(player->workload->apps, AppGroup, stream->index);
    int copy = stream->next_copy++;
    uint64_t key = draw_key(draw_key(arrivals->seed, stream->index), (uint64_t)copy);
    actor_submit(player, group, copy, draw_key(key, PART_ACTOR));

    if (stream->next_copy < group->copies) {
        uint64_t gap_key = draw_key(key, PART_GAP);
        int64_t gap_ms = group->is_poisson ? draw_exponential(gap_key, group->gap_ms.low)
                                           : draw_from(gap_key, group->gap_ms);
        expect(arrivals, stream, player->now + gap_ms);
    } else {
        heap_remove(&arrivals->coming, &stream->place);
    }
    arrange(player, arrivals);
}

Arrivals *arrivals_new(Player *player, uint64_t seed)
{
    const GArray *groups = player->workload->apps;
    Arrivals *arrivals = g_new(Arrivals, 1);
    *arrivals = (Arrivals){.seed = seed, .streams = g_new0(Stream, groups->len)};
    for (guint i = 0; i < groups->len; i++) {
        arrivals->streams[i].index = i;
        expect(arrivals, &arrivals->streams[i], g_array_index(groups, AppGroup, i).arrives_ms);
    }
    arrange(player, arrivals);
    return arrivals;
}

void arrivals_free(Arrivals *arrivals)
{
    heap_clear(&arrivals->coming);
    g_free(arrivals->streams);
    g_free(arrivals);
}

bool arrivals_are_over(const Arrivals *arrivals)
{
    return arrivals->coming.count == 0;
}
