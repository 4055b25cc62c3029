/* The log's levels, and its escaping. */
#include "os/log.h"
#include "test.h"

static void assert_escaped(const char *text, const char *expected)
{
    g_autoptr(GString) line = g_string_new(NULL);
    log_append_escaped(line, text);
    g_assert_cmpstr(line->str, ==, expected);
}

TEST(log, escapes_what_would_disturb_a_terminal)
{
    assert_escaped("plain caf\xc3\xa9", "plain caf\xc3\xa9");
    assert_escaped("a\r\nb\t\x1b[2J\x7f", "a\\r\\nb\\t\\x1b[2J\\x7f");
    assert_escaped("\xc2\x9b \xe2\x80\xa8", "\\xc2\\x9b \\xe2\\x80\\xa8");
    assert_escaped("\xff cut \xe2\x80", "\\xff cut \\xe2\\x80");
}

TEST(log, writes_one_line_for_each_message_at_or_above_the_level)
{
    if (g_test_subprocess()) {
        g_setenv("WEFT_LOG_LEVEL", " Warn ", TRUE);
        g_assert_true(log_set_level_from_environment(NULL));
        log_info("dropped");
        log_warn("name %s", "a\nb");
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    g_test_trap_assert_stderr("2*T*Z WARN  name a\\nb\n");
    g_test_trap_assert_stderr_unmatched("*dropped*");
}

TEST(log, refuses_an_unknown_level)
{
    g_autoptr(GError) error = NULL;
    g_setenv("WEFT_LOG_LEVEL", "loud", TRUE);
    g_assert_false(log_set_level_from_environment(&error));
    g_unsetenv("WEFT_LOG_LEVEL");
    assert_contains(error->message, "'loud'");
}
