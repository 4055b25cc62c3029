#include "auth/keys.h"

#include "auth/hmac.h"
#include "auth/random.h"
#include "proto/build.h"

#include <inttypes.h>

enum {
    SECRET_SIZE = 20,
    MAX_SECRET_SIZE = 1024,
};

typedef struct {
    int32_t id;
    int pins;
    GBytes *secret;
    HmacKey hmac;
} Key;

struct KeyRing {
    GPtrArray *keys;    /* oldest first */
    bool has_announced; /* the newest does not sign yet */
    Timer *roll_timer;
    Timer *activation_timer;
    int64_t activation_delay_ms;
    LoopFunc changed;
    void *changed_data;
};

static void key_free(void *data)
{
    Key *key = data;
    g_bytes_unref(key->secret);
    g_free(key);
}

static Key *key_new(int32_t id, Blob secret)
{
    Key *key = g_new(Key, 1);
    *key = (Key){.id = id, .secret = g_bytes_new(secret.data, secret.len)};
    hmac_set_key(&key->hmac, secret);
    return key;
}

static Key *nth_newest(const KeyRing *ring, guint n)
{
    g_assert(n < ring->keys->len);
    return ring->keys->pdata[ring->keys->len - 1 - n];
}

static Key *find_key(const KeyRing *ring, int32_t id)
{
    for (guint n = 0; n < ring->keys->len; n++) {
        if (nth_newest(ring, n)->id == id) {
            return nth_newest(ring, n);
        }
    }
    return NULL;
}

/* Keeps the signing key, the one before it, any announced one, and those that are pinned. */
static void drop_old_keys(KeyRing *ring)
{
    guint recent = ring->has_announced ? 3 : 2;
    for (guint i = 0; i + recent < ring->keys->len;) {
        const Key *key = ring->keys->pdata[i];
        if (key->pins == 0) {
            g_ptr_array_remove_index(ring->keys, i);
        } else {
            i++;
        }
    }
}

static void add_random_key(KeyRing *ring, int32_t id)
{
    uint8_t secret[SECRET_SIZE];
    random_fill(secret, sizeof secret);
    g_ptr_array_add(ring->keys, key_new(id, blob_of(secret, sizeof secret)));
}

static void on_roll(void *data)
{
    KeyRing *ring = data;
    key_ring_announce(ring);
    timer_start(ring->activation_timer, ring->activation_delay_ms);
}

static void on_activation(void *ring)
{
    key_ring_activate(ring);
}

KeyRing *key_ring_new_follower(void)
{
    KeyRing *ring = g_new0(KeyRing, 1);
    ring->keys = g_ptr_array_new_with_free_func(key_free);
    return ring;
}

KeyRing *key_ring_new_issuer(Loop *loop, int64_t roll_interval_ms, int64_t activation_delay_ms)
{
    KeyRing *ring = key_ring_new_follower();
    /* Nodes tell keys apart by id alone, so a restart must not begin with the same one. */
    add_random_key(ring, g_random_int_range(1, INT32_MAX / 2));
    ring->activation_delay_ms = activation_delay_ms;
    ring->activation_timer = timer_new(loop, on_activation, ring);
    ring->roll_timer = timer_new(loop, on_roll, ring);
    timer_repeat(ring->roll_timer, roll_interval_ms);
    return ring;
}

void key_ring_free(KeyRing *ring)
{
    if (ring != NULL) {
        timer_free(ring->roll_timer);
        timer_free(ring->activation_timer);
        g_ptr_array_unref(ring->keys);
        g_free(ring);
    }
}

void key_ring_watch(KeyRing *ring, LoopFunc changed, void *data)
{
    ring->changed = changed;
    ring->changed_data = data;
}

static void finish_step(KeyRing *ring, bool has_announced)
{
    ring->has_announced = has_announced;
    drop_old_keys(ring);
    if (ring->changed != NULL) {
        ring->changed(ring->changed_data);
    }
}

void key_ring_announce(KeyRing *ring)
{
    add_random_key(ring, key_ring_newest_id(ring) % INT32_MAX + 1);
    finish_step(ring, true);
}

void key_ring_activate(KeyRing *ring)
{
    finish_step(ring, false);
}

static bool check_key(const Pb__MasterKey *key, GError **error)
{
    return (key->secret.len > 0 && key->secret.len <= MAX_SECRET_SIZE) ||
           fail(error, ERROR_INVALID, "a master key has %zu bytes, but must have from 1 to %d",
                key->secret.len, MAX_SECRET_SIZE);
}

bool key_ring_restore(KeyRing *ring, const Pb__MasterKey *signing, const Pb__MasterKey *announced,
                      GError **error)
{
    if (!check_key(signing, error) || (announced != NULL && !check_key(announced, error))) {
        return false;
    }
    g_ptr_array_set_size(ring->keys, 0);
    g_ptr_array_add(ring->keys, key_new(signing->id, signing->secret));
    ring->has_announced = announced != NULL;
    if (ring->has_announced) {
        g_ptr_array_add(ring->keys, key_new(announced->id, announced->secret));
        timer_start(ring->activation_timer, ring->activation_delay_ms);
    }
    return true;
}

bool key_ring_follow(KeyRing *ring, const Pb__MasterKey *key, GError **error)
{
    if (key == NULL) {
        return true;
    }
    if (!check_key(key, error)) {
        return false;
    }
    Key *fresh = key_new(key->id, key->secret);
    Key *known = find_key(ring, key->id);
    if (known != NULL) {
        fresh->pins = known->pins;
        g_ptr_array_remove(ring->keys, known);
    }
    g_ptr_array_add(ring->keys, fresh);
    drop_old_keys(ring);
    return true;
}

int32_t key_ring_signing_id(const KeyRing *ring)
{
    return nth_newest(ring, ring->has_announced ? 1 : 0)->id;
}

int32_t key_ring_newest_id(const KeyRing *ring)
{
    return nth_newest(ring, 0)->id;
}

static Pb__MasterKey *key_to_proto(const Key *key, Arena *arena)
{
    Pb__MasterKey *message = proto_new(arena, master_key);
    proto_set(message, id, key->id);
    proto_set(message, secret, blob_copy(arena, blob_of_bytes(key->secret)));
    return message;
}

Pb__MasterKey *key_ring_newest(const KeyRing *ring, Arena *arena)
{
    return ring->keys->len == 0 ? NULL : key_to_proto(nth_newest(ring, 0), arena);
}

Pb__MasterKey **key_ring_list(const KeyRing *ring, Arena *arena, size_t *count)
{
    *count = ring->keys->len;
    Pb__MasterKey **keys = arena_array(arena, Pb__MasterKey *, *count);
    for (size_t i = 0; i < *count; i++) {
        keys[i] = key_to_proto(ring->keys->pdata[i], arena);
    }
    return keys;
}

Pb__MasterKey *key_ring_signing(const KeyRing *ring, Arena *arena)
{
    return key_to_proto(nth_newest(ring, ring->has_announced ? 1 : 0), arena);
}

bool key_ring_pin(KeyRing *ring, int32_t key_id)
{
    Key *key = find_key(ring, key_id);
    if (key != NULL) {
        key->pins++;
    }
    return key != NULL;
}

void key_ring_unpin(KeyRing *ring, int32_t key_id)
{
    Key *key = find_key(ring, key_id);
    g_assert(key != NULL && key->pins > 0);
    key->pins--;
    drop_old_keys(ring);
}

bool key_ring_sign(KeyRing *ring, int32_t key_id, Blob identifier, Password *password,
                   GError **error)
{
    const Key *key = find_key(ring, key_id);
    if (key == NULL) {
        return fail(error, ERROR_BAD_TOKEN,
                    "the token is signed with key %" PRId32 ", which is unknown or too old",
                    key_id);
    }
    hmac_sign(&key->hmac, identifier, password->bytes);
    return true;
}
