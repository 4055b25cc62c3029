/* Who makes room, and who waits for a turn; and the ration of the log's refusals. */
#include "os/clock.h"
#include "os/crowd.h"
#include "os/log.h"
#include "os/refusals.h"
#include "test.h"

enum {
    LIMIT = 16,
    GUESTS = 64,
};

typedef struct {
    Seat seat;
    bool is_closed;
    int resumed;
} Guest;

/* Two ports of one daemon. */
typedef struct {
    Loop *loop;
    Crowd *ports[2];
    Guest guests[GUESTS];
    int count;
} Door;

static void on_evicted(void *data)
{
    Guest *guest = data;
    guest->is_closed = true;
    seat_leave(&guest->seat);
}

static void use_slice(Guest *guest)
{
    Stint stint;
    g_assert_true(seat_begin_stint(&guest->seat, &stint));
    stint.began_us -= CROWD_SLICE_US;
    stint_end(&stint);
}

static void on_resumed(void *data)
{
    ((Guest *)data)->resumed++;
    use_slice(data);
}

static Door *door_new(size_t per_port, size_t common)
{
    log_set_level(LOG_LEVEL_ERROR);
    crowds_limit(common, 1000);
    Door *door = g_new0(Door, 1);
    door->loop = loop_new();
    for (size_t i = 0; i < G_N_ELEMENTS(door->ports); i++) {
        door->ports[i] =
            crowd_new(door->loop, &(CrowdOptions){per_port, 0, on_evicted, on_resumed});
    }
    return door;
}

static void door_free(Door *door)
{
    for (int i = 0; i < door->count; i++) {
        seat_leave(&door->guests[i].seat);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(door->ports); i++) {
        g_assert_cmpuint(crowd_bytes(door->ports[i]), ==, 0);
        crowd_free(door->ports[i]);
    }
    loop_free(door->loop);
    g_free(door);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Door, door_free)

/* `count` come from 127.0.0.`host`. Gives the first. */
static Guest *arrive(Door *door, int port, int host, Rank rank, int count)
{
    SocketAddress peer = {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(127 << 24 | host)}}};
    Guest *first = &door->guests[door->count];
    for (Guest *guest = first; guest < first + count; guest++) {
        crowd_make_room(door->ports[port]);
        seat_take(&guest->seat, door->ports[port], &peer, guest);
        seat_set_rank(&guest->seat, rank);
    }
    door->count += count;
    return first;
}

static int closed_among(const Guest *first, int count)
{
    int closed = 0;
    for (int i = 0; i < count; i++) {
        closed += first[i].is_closed;
    }
    return closed;
}

TEST(crowd, a_flood_on_any_port_spares_the_nodes_of_its_own_address)
{
    for (int port = 0; port < 2; port++) {
        for (Rank rank = RANK_STRANGER; rank < RANK_NODE; rank++) {
            g_autoptr(Door) door = door_new(SIZE_MAX, LIMIT);
            Guest *nodes = arrive(door, 0, 1, RANK_NODE, 12);
            Guest *flood = arrive(door, port, 1, rank, 40);
            g_assert_cmpint(closed_among(nodes, 12), ==, 0);
            g_assert_cmpint(closed_among(flood, 36), ==, 36);
            g_assert_cmpint(closed_among(flood + 36, 4), ==, 0);
        }
    }
}

TEST(crowd, a_port_that_is_full_makes_room_among_its_own)
{
    g_autoptr(Door) door = door_new(LIMIT, SIZE_MAX);
    Guest *elsewhere = arrive(door, 1, 1, RANK_STRANGER, LIMIT);
    Guest *honest = arrive(door, 0, 2, RANK_STRANGER, 3);
    arrive(door, 0, 3, RANK_STRANGER, 40);
    g_assert_cmpint(closed_among(elsewhere, LIMIT) + closed_among(honest, 3), ==, 0);
    g_assert_cmpuint(crowd_count(door->ports[0], RANK_STRANGER), ==, LIMIT);
}

TEST(crowd, newcomers_get_in_however_high_the_holders_rank)
{
    g_autoptr(Door) door = door_new(LIMIT, SIZE_MAX);
    Guest *holders = arrive(door, 0, 1, RANK_NODE, LIMIT);
    seat_note_progress(&holders[0].seat);
    Guest *newcomers = arrive(door, 0, 1, RANK_STRANGER, 3);
    g_assert_cmpint(closed_among(newcomers, 3), ==, 0);
    g_assert_cmpint(closed_among(holders + 1, 3), ==, 3);
    g_assert_false(holders[0].is_closed);
}

static bool anyone(const void *owner G_GNUC_UNUSED)
{
    return true;
}

TEST(crowd, a_proven_user_is_one_party_from_any_address)
{
    g_autoptr(Door) door = door_new(LIMIT, SIZE_MAX);
    Guest *honest = arrive(door, 0, 1, RANK_CLIENT, 3);
    for (int host = 1; host <= 40; host++) {
        seat_name_user(&arrive(door, 0, host, RANK_CLIENT, 1)->seat, "eve");
    }
    g_assert_false(crowd_displace(door->ports[0], "eve", anyone));
    g_assert_true(crowd_displace(door->ports[0], "alice", anyone));
    g_assert_cmpint(closed_among(honest, 3), ==, 0);
    g_assert_cmpuint(crowd_count(door->ports[0], RANK_CLIENT), ==, LIMIT - 1);
}

TEST(crowd, full_buffers_cost_the_party_that_holds_most_on_any_port)
{
    g_autoptr(Door) door = door_new(SIZE_MAX, SIZE_MAX);
    Guest *honest = arrive(door, 0, 1, RANK_CLIENT, 1);
    Guest *flood = arrive(door, 1, 2, RANK_CLIENT, 4);
    seat_hold(&honest->seat, 300);
    for (int i = 1; i < 4; i++) {
        seat_hold(&flood[i].seat, 200);
    }
    seat_hold(&honest->seat, 450);
    loop_step(door->loop);
    g_assert_true(flood[1].is_closed);
    g_assert_cmpint(closed_among(door->guests, door->count), ==, 1);
}

TEST(crowd, a_party_gets_one_slice_a_turn_and_others_do_not_wait)
{
    g_autoptr(Door) door = door_new(SIZE_MAX, SIZE_MAX);
    Guest *busy = arrive(door, 0, 1, RANK_CLIENT, 3);
    Guest *node = arrive(door, 0, 1, RANK_NODE, 1);
    use_slice(busy);
    Stint stint;
    for (int i = 0; i < 3; i++) {
        g_assert_false(seat_begin_stint(&busy[i].seat, &stint));
    }
    use_slice(arrive(door, 0, 2, RANK_CLIENT, 1));
    use_slice(node);
    use_slice(node);
    seat_leave(&busy[1].seat);
    loop_step(door->loop);
    g_assert_cmpint(busy[0].resumed, ==, 1);
    g_assert_cmpint(busy[2].resumed, ==, 0);
    loop_step(door->loop);
    g_assert_cmpint(busy[1].resumed, ==, 0);
    g_assert_cmpint(busy[2].resumed, ==, 1);
}

static void flood_the_log(void)
{
    log_set_level(LOG_LEVEL_INFO);
    for (int host = 0; host < REFUSALS_HOSTS + 5; host++) {
        g_autofree char *name = g_strdup_printf("host%d", host);
        int written = 0;
        for (int i = 0; i < REFUSALS_PER_HOST + 7; i++) {
            written += refusals_admit(name);
        }
        bool is_early = host < REFUSALS_IN_ALL / REFUSALS_PER_HOST;
        g_assert_cmpint(written, ==, is_early ? REFUSALS_PER_HOST : host < REFUSALS_HOSTS);
    }
    refusals_settle(clock_monotonic_us() / 1000 + REFUSALS_WINDOW_MS);
    log_refusal("host0", "refusing host0 again");
}

TEST(refusals, are_rationed_by_host_and_the_rest_is_counted)
{
    if (g_test_subprocess()) {
        flood_the_log();
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    g_test_trap_assert_stderr("* 7 more refusals of host0 *535 refusals of yet other*host0 again*");
}
