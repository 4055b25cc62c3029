/* Declares unit tests, which register themselves and run under GLib's test framework. */
#pragma once

#include <glib.h>

/* Adds a test to the program, before main() runs. Use TEST. */
void test_register(const char *path, GTestFunc body);

/* TEST(group, what_it_shows) { ... } defines the test "/group/what_it_shows". */
#define TEST(group, name)                                                    \
    static void test_##group##_##name(void);                                 \
    __attribute__((constructor)) static void register_##group##_##name(void) \
    {                                                                        \
        test_register("/" #group "/" #name, test_##group##_##name);          \
    }                                                                        \
    static void test_##group##_##name(void)

/* Fails unless `text` holds `part`, and then prints both. */
#define assert_contains(text, part) test_assert_contains(G_STRLOC, (text), (part))
void test_assert_contains(const char *where, const char *text, const char *part);
