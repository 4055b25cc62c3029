#include "core/turnstile.h"
#include "test.h"

#include <string.h>

typedef struct {
    TurnstileEntry entry;
    char name;
    GString *admitted;
} Guest;

static void admit(void *data)
{
    const Guest *guest = data;
    g_string_append_c(guest->admitted, guest->name);
}

TEST(turnstile, lets_one_in_for_each_that_had_a_place)
{
    g_autoptr(GString) admitted = g_string_new("");
    Turnstile turnstile;
    turnstile_init(&turnstile, 2);
    Guest guests[5];
    for (int i = 0; i < 5; i++) {
        guests[i] = (Guest){.name = (char)('a' + i), .admitted = admitted};
        turnstile_join(&turnstile, &guests[i].entry, "one", admit, &guests[i]);
    }
    g_assert_cmpstr(admitted->str, ==, "ab");

    turnstile_leave(&guests[2].entry); /* it was only waiting */
    g_assert_cmpstr(admitted->str, ==, "ab");

    turnstile_leave(&guests[1].entry);
    turnstile_leave(&guests[1].entry);
    g_assert_cmpstr(admitted->str, ==, "abd");

    turnstile_join(&turnstile, &guests[1].entry, "one", admit, &guests[1]);
    turnstile_leave(&guests[0].entry);
    turnstile_leave(&guests[3].entry);
    g_assert_cmpstr(admitted->str, ==, "abdeb");

    turnstile_join(&turnstile, &guests[0].entry, "one", admit, &guests[0]);
    turnstile_close(&turnstile);
    turnstile_leave(&guests[1].entry);
    turnstile_leave(&guests[0].entry);
    g_assert_cmpstr(admitted->str, ==, "abdeb");
}

TEST(turnstile, a_backlog_delays_only_its_own_source)
{
    g_autoptr(GString) admitted = g_string_new("");
    Turnstile turnstile;
    turnstile_init(&turnstile, 1);
    static const char NAMES[] = "abcdeXY1";
    Guest guests[sizeof NAMES - 1];
    for (size_t i = 0; i < G_N_ELEMENTS(guests); i++) {
        char name = NAMES[i];
        const char *source = g_ascii_islower(name)   ? "flood"
                             : g_ascii_isupper(name) ? "two"
                                                     : "one";
        guests[i] = (Guest){.name = name, .admitted = admitted};
        turnstile_join(&turnstile, &guests[i].entry, source, admit, &guests[i]);
    }
    for (size_t i = 0; i < admitted->len; i++) {
        turnstile_leave(&guests[strchr(NAMES, admitted->str[i]) - NAMES].entry);
    }
    g_assert_cmpstr(admitted->str, ==, "abX1cYde");
    g_assert_cmpuint(g_hash_table_size(turnstile.lanes), ==, 0);
    turnstile_close(&turnstile);
}
