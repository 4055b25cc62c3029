/* The text of addresses. */
#include "core/host_port.h"
#include "test.h"

static HostPort parse(const char *text)
{
    HostPort address;
    g_assert_true(host_port_parse(text, 8032, &address, NULL));
    return address;
}

TEST(host_port, parses_and_prints)
{
    const char *cases[][2] = {
        {" rm-1.example:99 ", "rm-1.example:99"},
        {"node_a", "node_a:8032"},
        {"[::1]:0", "[::1]:0"},
        {"[::1]", "[::1]:8032"},
        {"fe80::1", "[fe80::1]:8032"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        HostPort address = parse(cases[i][0]);
        g_assert_cmpstr(host_port_text(&address).text, ==, cases[i][1]);
    }
}

TEST(host_port, refuses_malformed_text)
{
    g_autofree char *long_name = g_strnfill(NET_MAX_HOST + 1, 'a');
    const char *cases[] = {"",      ":1",   "a:",     "a:65536", "a:-1",       "a:1x",
                           "a b:1", "[::1", "[::1]x", "a:b:c",   "http://a:1", long_name};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        HostPort address;
        g_assert_false(host_port_parse(cases[i], 1, &address, &error));
        g_assert_error(error, WEFT_ERROR, ERROR_INVALID);
    }
    g_assert_false(host_port_parse("a", NET_PORT_REQUIRED, &(HostPort){0}, NULL));
}
