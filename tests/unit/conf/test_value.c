#include "conf/value.h"
#include "test.h"

static Arena *arena;

static Value accept_text(SettingRow row, const char *text)
{
    arena = arena != NULL ? arena : arena_new();
    Value value;
    g_autoptr(GError) error = NULL;
    value_parse(&row, text, arena, &value, &error);
    g_assert_no_error(error);
    return value;
}

static void refuse_text(SettingRow row, const char *text, const char *cause)
{
    g_autoptr(Arena) scratch = arena_new();
    Value value;
    g_autoptr(GError) error = NULL;
    g_assert_false(value_parse(&row, text, scratch, &value, &error));
    assert_contains(error->message, cause);
}

TEST(value, flags)
{
    const SettingRow row = {.type = TYPE_BOOL};
    g_assert_true(accept_text(row, " TRUE\n").flag);
    g_assert_false(accept_text(row, "False").flag);
    refuse_text(row, "yes", "neither true nor false");
}

TEST(value, integers)
{
    const SettingRow row = {.type = TYPE_INT, .min = -16};
    g_assert_cmpint(accept_text(row, " +010 ").integer, ==, 10);
    g_assert_cmpint(accept_text(row, "-0x10").integer, ==, -16);
    refuse_text(row, "-17", "below the least, -16");
    refuse_text(row, "2147483648", "above the most, 2147483647");
    refuse_text(row, "1,024", "not a whole number");
    refuse_text(row, "4.0", "not a whole number");
    refuse_text(row, "15m", "not a whole number");
    g_assert_cmpint(accept_text((SettingRow){.type = TYPE_LONG}, "9223372036854775807").integer, ==,
                    LONG_CEILING);
}

TEST(value, times_with_a_unit)
{
    const SettingRow row = {.type = TYPE_LONG, .takes_time_unit = true};
    g_assert_cmpint(accept_text(row, "900").integer, ==, 900);
    g_assert_cmpint(accept_text(row, "900ms").integer, ==, 900);
    g_assert_cmpint(accept_text(row, "15M").integer, ==, 900000);
    g_assert_cmpint(accept_text(row, "99999999999999999999d").integer, ==, LONG_CEILING);
    refuse_text(row, "15min", "not a whole number");
}

TEST(value, reals)
{
    const SettingRow row = {.type = TYPE_REAL};
    g_assert_cmpfloat(accept_text(row, "2.5f").real, ==, 2.5);
    g_assert_cmpfloat(accept_text(row, ".5e1").real, ==, 5);
    refuse_text(row, "0,5", "not a number");
    refuse_text(row, "50%", "not a number");
    refuse_text(row, "NaN", "not a number");
    refuse_text(row, "1e999", "not a number");
    refuse_text(row, "-1", "below the least");
}

TEST(value, only_an_acl_keeps_its_spaces)
{
    g_assert_cmpstr(accept_text((SettingRow){.type = TYPE_ACL}, " staff").text, ==, " staff");
    g_assert_cmpstr(accept_text((SettingRow){.type = TYPE_TEXT}, " staff").text, ==, "staff");
}

TEST(value, choices)
{
    const SettingRow row = {.type = TYPE_CHOICE, .choices = "RUNNING|STOPPED"};
    g_assert_cmpstr(accept_text(row, " stopped").text, ==, "STOPPED");
    refuse_text(row, "off", "not one of: RUNNING, STOPPED");
}

TEST(value, lists)
{
    const char *const expected[] = {"a", "b c", "d", NULL};
    Value value = accept_text((SettingRow){.type = TYPE_LIST}, "\n a,, b c\r\n d,");
    g_assert_cmpstrv(value.list, expected);
}

TEST(value, directories)
{
    const SettingRow row = {.type = TYPE_DIRECTORIES};
    const char *const expected[] = {"/a", "/b", NULL};
    g_assert_cmpstrv(accept_text(row, "/a, file:/b").list, expected);
    refuse_text(row, "/a,hdfs://nn/b", "\"hdfs://nn/b\" is not a local directory");
    refuse_text(row, "${base}/a", "is not a local directory");
    refuse_text(row, ",", "names no directory");
}

TEST(value, modes)
{
    g_assert_cmpint(accept_text((SettingRow){.type = TYPE_MODE}, "750").integer, ==, 0750);
    refuse_text((SettingRow){.type = TYPE_MODE}, "790", "not a mode in octal");
}

TEST(value, addresses)
{
    static const struct {
        const char *text;
        const char *host;
        int port;
    } CASES[] = {
        {"rm", "rm", 8032},    {"rm:1", "rm", 1},   {"http://rm:2/path", "rm", 2},
        {"[::1]:3", "::1", 3}, {"::1:4", "::1", 4},
    };
    const SettingRow row = {.type = TYPE_ADDRESS, .default_text = "${host}:8032"};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const HostPort *address = accept_text(row, CASES[i].text).address;
        g_assert_cmpstr(address->host, ==, CASES[i].host);
        g_assert_cmpint(address->port, ==, CASES[i].port);
    }
    refuse_text(row, "rm:65536", "port");
    refuse_text((SettingRow){.type = TYPE_HOST}, "rm:1", "must be a host alone");
}

TEST(value, amounts)
{
    int64_t amount = 0;
    g_assert_true(value_parse_amount("4 Gi", "", "Mi", &amount, NULL));
    g_assert_cmpint(amount, ==, 4096);
    g_assert_true(value_parse_amount("2", "", "m", &amount, NULL));
    g_assert_cmpint(amount, ==, 2000);
    g_assert_false(value_parse_amount("1.5G", "", "", &amount, NULL));
    g_assert_false(value_parse_amount("4GB", "", "", &amount, NULL));
}
