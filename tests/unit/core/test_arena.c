#include "core/arena.h"
#include "test.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>

TEST(arena, allocations_are_aligned_and_apart)
{
    g_autoptr(Arena) arena = arena_new();
    unsigned char *blocks[200];
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        blocks[i] = memset(arena_alloc(arena, i * i + 1), (int)i, i * i + 1);
        g_assert_cmpuint((uintptr_t)blocks[i] % alignof(max_align_t), ==, 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        g_assert_cmpuint(blocks[i][0], ==, i);
        g_assert_cmpuint(blocks[i][i * i], ==, i);
    }
}

TEST(arena, a_reset_forgets_what_was_used)
{
    g_autoptr(Arena) arena = arena_new();
    g_assert_cmpstr(arena_printf(arena, "%d%s", 4, "2"), ==, "42");
    for (int width = 500; width < 530; width++) {
        g_autofree char *wanted = g_strdup_printf("%*d", width, 7);
        g_assert_cmpstr(arena_printf(arena, "%*d", width, 7), ==, wanted);
    }
    g_assert_cmpuint(arena_used(arena), >=, 3);
    arena_reset(arena);
    g_assert_cmpuint(arena_used(arena), ==, 0);
    g_assert_cmpint(arena_array(arena, int, 4)[0], ==, 0);
}

TEST(arena, one_that_is_kept_holds_little_more_than_it_uses)
{
    g_autoptr(Arena) arena = arena_new();
    for (int i = 0; i < 1000; i++) {
        arena_alloc(arena, 1024);
    }
    g_assert_cmpuint(arena_trim(arena), >=, arena_used(arena));
    arena_reset(arena);
    arena_alloc(arena, 1024);
    g_assert_cmpuint(arena_trim(arena), <=, 4096);
}
