/* Master keys: signing, rolling, following and pinning. */
#include "auth/keys.h"
#include "proto/build.h"
#include "test.h"

enum {
    DAY_MS = 24 * 3600 * 1000
};

static bool accepts(KeyRing *ring, int32_t id)
{
    return key_ring_sign(ring, id, blob_of("x", 1), &(Password){0}, NULL);
}

static bool follow(KeyRing *ring, int32_t id, const char *secret)
{
    Pb__MasterKey key = PB__MASTER_KEY__INIT;
    proto_set(&key, id, id);
    proto_set(&key, secret, blob_of(secret, strlen(secret)));
    return key_ring_follow(ring, &key, NULL);
}

TEST(keys, a_password_is_hmac_sha1_every_time)
{
    /* Test case 2 of RFC 2202. */
    static const char DATA[] = "what do ya want for nothing?";
    static const char HMAC[] = "\xef\xfc\xdf\x6a\xe5\xeb\x2f\xa2\xd2\x74"
                               "\x16\xd5\xf1\x84\xdf\x9c\x25\x9a\x7c\x79";
    g_autoptr(KeyRing) ring = key_ring_new_follower();
    g_assert_true(follow(ring, -7, "Jefe"));
    for (int i = 0; i < 3; i++) {
        Password password;
        g_assert_true(key_ring_sign(ring, -7, blob_of(DATA, sizeof DATA - 1), &password, NULL));
        g_assert_cmpmem(password.bytes, sizeof password.bytes, HMAC, sizeof HMAC - 1);
    }
}

TEST(keys, a_key_is_announced_before_it_signs_and_accepted_after)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(KeyRing) ring = key_ring_new_issuer(loop, DAY_MS, 1000);
    int32_t first = key_ring_signing_id(ring);

    key_ring_announce(ring);
    int32_t second = key_ring_newest_id(ring);
    g_assert_cmpint(second, !=, first);
    g_assert_cmpint(key_ring_signing_id(ring), ==, first);

    key_ring_activate(ring);
    g_assert_cmpint(key_ring_signing_id(ring), ==, second);
    key_ring_announce(ring);
    g_assert_true(accepts(ring, first));

    key_ring_activate(ring);
    g_assert_false(accepts(ring, first));
    g_assert_true(accepts(ring, second));
}

TEST(keys, timers_roll_even_if_the_delay_exceeds_the_interval)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(KeyRing) ring = key_ring_new_issuer(loop, 1, DAY_MS);
    int32_t first = key_ring_signing_id(ring);
    while (accepts(ring, first)) {
        loop_step(loop);
    }
    g_assert_cmpint(key_ring_signing_id(ring), ==, key_ring_newest_id(ring) - 1);
}

TEST(keys, a_timer_activates_the_announced_key)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(KeyRing) ring = key_ring_new_issuer(loop, 20, 0);
    int32_t first = key_ring_signing_id(ring);
    while (key_ring_newest_id(ring) == first ||
           key_ring_signing_id(ring) != key_ring_newest_id(ring)) {
        loop_step(loop);
    }
    g_assert_cmpint(key_ring_signing_id(ring), >, first);
}

TEST(keys, a_follower_keeps_the_last_two)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(KeyRing) ring = key_ring_new_follower();
    g_assert_true(key_ring_follow(ring, NULL, NULL));
    g_assert_false(follow(ring, 1, ""));
    g_assert_null(key_ring_newest(ring, arena));

    g_assert_true(follow(ring, 1, "one") && follow(ring, 2, "two") && follow(ring, 2, "two"));
    g_assert_true(accepts(ring, 1));
    g_assert_true(follow(ring, 3, "three"));
    g_assert_false(accepts(ring, 1));
    g_assert_true(accepts(ring, 2));
    g_assert_cmpint(key_ring_newest(ring, arena)->id, ==, 3);
}

TEST(keys, a_pinned_key_stays_until_its_last_unpin)
{
    g_autoptr(KeyRing) ring = key_ring_new_follower();
    g_assert_true(follow(ring, 1, "one") && key_ring_pin(ring, 1) && key_ring_pin(ring, 1));
    g_assert_true(follow(ring, 2, "two") && follow(ring, 3, "three") && follow(ring, 4, "four"));
    g_assert_false(key_ring_pin(ring, 2));
    key_ring_unpin(ring, 1);
    g_assert_true(accepts(ring, 1));
    key_ring_unpin(ring, 1);
    g_assert_false(accepts(ring, 1));
}
