/* Memory for objects of one size. */
#include "core/slab.h"
#include "test.h"

#include <stdint.h>
#include <string.h>

enum {
    COUNT = 1000,
    SIZE = 100,
};

TEST(slab, objects_do_not_overlap_however_they_come_and_go)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Slab slab = {.object_size = SIZE};
    uint8_t *held[COUNT] = {0};
    for (int step = 0; step < 20 * COUNT; step++) {
        int i = g_rand_int_range(random, 0, COUNT);
        uint8_t mark[SIZE];
        memset(mark, i, SIZE);
        if (held[i] == NULL) {
            held[i] = memcpy(slab_take(&slab), mark, SIZE);
        } else {
            g_assert_cmpmem(held[i], SIZE, mark, SIZE);
            slab_give_back(&slab, g_steal_pointer(&held[i]));
        }
    }
    for (int i = 0; i < COUNT; i++) {
        if (held[i] != NULL) {
            slab_give_back(&slab, held[i]);
        }
    }
    slab_clear(&slab);
}
