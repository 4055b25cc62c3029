#include "core/list.h"
#include "test.h"

typedef struct {
    char letter;
    Link link;
} Item;

TEST(list, elements_move_and_leave_during_a_walk)
{
    Item items[] = {{.letter = 'a'}, {.letter = 'b'}, {.letter = 'c'}};
    List list;
    list_init(&list);
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
        list_append(&list, &items[i].link);
    }
    list_append(&list, &items[0].link);

    g_autoptr(GString) order = g_string_new(NULL);
    list_for_each (&list, Item, link, item) {
        g_string_append_c(order, item->letter);
        link_remove(&item->link);
    }
    g_assert_cmpstr(order->str, ==, "bca");
    g_assert_true(list_is_empty(&list));
    g_assert_false(link_is_listed(&items[1].link));
}
