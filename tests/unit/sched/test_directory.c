/* The table of containers by id. */
#include "sched/cluster/directory.h"
#include "test.h"

enum {
    COUNT = 3000
};

static void assert_holds(const Directory *directory, Container *containers, const bool *added)
{
    for (int i = 0; i < COUNT; i++) {
        directory_fetch_container(directory, container_id_hash(&containers[i].id));
        g_assert_true(directory_find(directory, &containers[i].id) ==
                      (added[i] ? &containers[i] : NULL));
    }
}

TEST(directory, it_finds_just_what_it_holds_as_it_grows_and_shrinks)
{
    static const double SHARES[] = {0.01, 0.9, 0.5, 0.02, 1, 0.3, 0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree Container *containers = g_new0(Container, COUNT);
    bool added[COUNT] = {0};
    Directory directory = {0};
    for (int i = 0; i < COUNT; i++) {
        containers[i].id = (ContainerId){{{1700000000000, i % 7}, 1}, i / 7};
    }
    for (size_t round = 0; round < G_N_ELEMENTS(SHARES); round++) {
        for (int i = 0; i < COUNT; i++) {
            bool wanted = g_rand_double(random) < SHARES[round];
            if (wanted && !added[i]) {
                directory_add(&directory, &containers[i]);
            } else if (!wanted && added[i]) {
                directory_remove(&directory, &containers[i]);
            }
            added[i] = wanted;
        }
        assert_holds(&directory, containers, added);
        g_assert_cmpuint(directory.table.capacity, <=, MAX(64, 16 * (directory.count + 1)));
    }
    directory_clear(&directory);
}
