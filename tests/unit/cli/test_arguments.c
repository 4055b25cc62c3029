/* Options and operands. */
#include "cli/arguments.h"
#include "test.h"

static const Option OPTIONS[] = {
    {"count", 'n', "COUNT", ""},
    {"file", 0, "PATH", ""},
    {"json", 0, NULL, ""},
    {0},
};

#define parse(is_command, error, ...) \
    parse_words((const char *[]){"weft", __VA_ARGS__, NULL}, (is_command), (error))

static Arguments *parse_words(const char **words, bool is_command, GError **error)
{
    char **argv = (char **)words;
    return arguments_parse((int)g_strv_length(argv), argv, OPTIONS, is_command, error);
}

static void assert_count(Arguments *given, int wanted)
{
    g_autoptr(Arguments) arguments = given;
    int count = 1;
    g_assert_true(arguments_number(arguments, "count", 1, 9, &count, NULL));
    g_assert_cmpint(count, ==, wanted);
}

TEST(arguments, a_value_is_joined_or_apart_and_the_last_counts)
{
    assert_count(parse(false, NULL, "--json"), 1);
    assert_count(parse(false, NULL, "-n", "2"), 2);
    assert_count(parse(false, NULL, "-n3"), 3);
    assert_count(parse(false, NULL, "--count", "4"), 4);
    assert_count(parse(false, NULL, "-n1", "--count=5"), 5);
}

TEST(arguments, options_may_follow_operands)
{
    g_autoptr(Arguments) arguments = parse(false, NULL, "a", "--json", "-", "--", "--file");
    g_assert_true(arguments_flag(arguments, "json"));
    const char *const wanted[] = {"a", "-", "--file", NULL};
    g_assert_cmpstrv(arguments_operands(arguments), wanted);
}

TEST(arguments, a_command_keeps_its_own_options)
{
    g_autoptr(Arguments) arguments = parse(true, NULL, "--file=x", "ls", "--json", "--", "-n");
    g_assert_false(arguments_flag(arguments, "json"));
    const char *const wanted[] = {"ls", "--json", "--", "-n", NULL};
    g_assert_cmpstrv(arguments_operands(arguments), wanted);
}

TEST(arguments, mistakes_are_named)
{
    const char *const cases[][2] = {
        {"--jso", "no option --jso"},   {"--jsonl", "no option"}, {"-x", "no option -x"},
        {"--json=1", "takes no value"}, {"-n", "needs a value"},  {"--file=", "needs a value"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(parse(false, &error, cases[i][0], "--", "true"));
        g_assert_error(error, USAGE_ERROR, 0);
        assert_contains(error->message, cases[i][1]);
    }
}
