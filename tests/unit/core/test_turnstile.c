#include "core/turnstile.h"
#include "test.h"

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
        turnstile_join(&turnstile, &guests[i].entry, admit, &guests[i]);
    }
    g_assert_cmpstr(admitted->str, ==, "ab");

    turnstile_leave(&guests[2].entry); /* it was only waiting */
    g_assert_cmpstr(admitted->str, ==, "ab");

    turnstile_leave(&guests[1].entry);
    turnstile_leave(&guests[1].entry);
    g_assert_cmpstr(admitted->str, ==, "abd");

    turnstile_join(&turnstile, &guests[1].entry, admit, &guests[1]);
    turnstile_leave(&guests[0].entry);
    turnstile_leave(&guests[3].entry);
    g_assert_cmpstr(admitted->str, ==, "abdeb");

    turnstile_join(&turnstile, &guests[0].entry, admit, &guests[0]);
    turnstile_close(&turnstile);
    turnstile_leave(&guests[1].entry);
    g_assert_cmpstr(admitted->str, ==, "abdeb");
}
