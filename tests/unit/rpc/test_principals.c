/* Which principals a client takes for a server's, and a server for a client's. */
#include "rpc/principals.h"
#include "test.h"

TEST(principals, a_server_must_fit_the_setting_or_its_pattern)
{
    static const struct {
        const char *principal;
        const char *pattern;
        const char *id;
        const char *target; /* NULL if it is refused */
        const char *host;
    } CASES[] = {
        {"rm/a@R", NULL, "a", "rm/a@R", NULL},
        {"rm/a", NULL, "a", "rm/a@OWN", NULL},
        {"rm/a@R", NULL, "b", NULL, NULL},
        {"nn/_HOST@R", NULL, "a", NULL, NULL},
        {"r/_HOST@R", NULL, "a", NULL, NULL},
        {"rm@R", NULL, "a", NULL, NULL},
        {"rm/_HOST@R", "", "a.example", "rm/a.example@R", "a.example"},
        {"rm/_HOST@R", NULL, "a@EVIL", NULL, NULL},
        {"rm/_HOST@R", NULL, "", NULL, NULL},
        {"nn/a@R", "rm/*@R", "b", "rm/b@R", NULL},
        {"rm/a@R", "nn/*@R", "a", NULL, NULL},
        {NULL, "rm/{a,b}[0-9]@OWN", "b1", "rm/b1@OWN", NULL},
        {NULL, "rm/{a,b}[0-9]@OWN", "c1", NULL, NULL},
        {NULL, "rm/*@R", "a", NULL, NULL},
        {NULL, "*", "a", "rm/a", NULL},
        {NULL, "*", "a/b", NULL, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        ServerNaming naming = {CASES[i].principal, CASES[i].pattern, "alice@OWN"};
        g_autofree char *host = NULL;
        g_autofree char *target = principal_of_server(&naming, "rm", CASES[i].id, &host, NULL);
        g_assert_cmpstr(target, ==, CASES[i].target);
        g_assert_cmpstr(host, ==, CASES[i].host);
    }
}

TEST(principals, any_host_is_not_any_service_or_realm)
{
    g_autofree char *host = NULL;
    const char *strangers[] = {"nm/a@OTHER", "nm@R", "nm/@R", "nmx/a@R", "nm/a/b@R", "n@R"};
    for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++) {
        g_assert_false(principal_fits(strangers[i], "nm/_HOST@R", &host));
    }
    g_assert_true(principal_fits("nm/a@R", "nm/_HOST@R", &host));
    g_assert_cmpstr(host, ==, "a");
}
