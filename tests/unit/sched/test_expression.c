#include "sched/labels/expression.h"
#include "test.h"

#include <string.h>

/* The node's labels are the letters of `context`. Capitals are tags. */
static LabelMatch test_letter(const char *name, const void *context)
{
    if (strstr(context, name) == NULL) {
        return LABEL_MATCH_NONE;
    }
    return g_ascii_isupper(name[0]) ? LABEL_MATCH_NARROWS : LABEL_MATCH_NAMES;
}

static LabelMatch match(const char *text, const char *labels)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Expression) expression = expression_parse(text, &error);
    g_assert_no_error(error);
    return expression_match(expression, test_letter, labels);
}

static void assert_refused(const char *text, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(expression_parse(text, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_BAD_LABEL);
    assert_contains(error->message, cause);
}

TEST(expression, not_binds_tightest_and_or_loosest)
{
    g_assert_cmpint(match("a|b&c", "a"), ==, LABEL_MATCH_NAMES);
    g_assert_cmpint(match("(a|b)&c", "a"), ==, LABEL_MATCH_NONE);
    g_assert_cmpint(match(" !a && b\t", "b"), ==, LABEL_MATCH_NAMES);
    g_assert_cmpint(match("!(a||b)", "b"), ==, LABEL_MATCH_NONE);
    g_assert_cmpint(match("!!a", "a"), ==, LABEL_MATCH_NAMES);
}

TEST(expression, only_an_alternative_that_holds_can_name_a_partition)
{
    g_assert_cmpint(match("T", "aT"), ==, LABEL_MATCH_NARROWS);
    g_assert_cmpint(match("!b", "a"), ==, LABEL_MATCH_NARROWS);
    g_assert_cmpint(match("b|T", "aT"), ==, LABEL_MATCH_NARROWS);
    g_assert_cmpint(match("a&b|T", "aT"), ==, LABEL_MATCH_NARROWS);
    g_assert_cmpint(match("(a|!b)&T", "aT"), ==, LABEL_MATCH_NAMES);
}

TEST(expression, a_negated_name_is_not_wanted)
{
    g_autoptr(Expression) expression =
        expression_parse("!(a & !b) | b | <DEFAULT_PARTITION>", NULL);
    g_assert_cmpstrv(expression_names(expression),
                     ((const char *[]){"a", "b", DEFAULT_PARTITION_NAME, NULL}));
    g_assert_cmpstrv(expression_wanted_names(expression),
                     ((const char *[]){"b", DEFAULT_PARTITION_NAME, NULL}));
}

TEST(expression, bad_syntax_is_refused_with_its_place)
{
    assert_refused("(ssd", "')' is expected at its end");
    assert_refused("gpu ssd", "'&' or '|' is expected at character 5, 'ssd'");
    assert_refused("gpu&&&ssd", "a name, '!' or '(' is expected at character 6");
    assert_refused("gpu,ssd", "at character 4");
    assert_refused("-gpu", "at character 1");
    assert_refused("", "at its end");
}

static char *nested(int depth)
{
    GString *text = g_string_new("a|b&c");
    for (int i = 0; i < depth; i++) {
        g_string_append_c(g_string_prepend(text, "a|b&("), ')');
    }
    return g_string_free(text, FALSE);
}

TEST(expression, length_and_depth_have_limits)
{
    g_autofree char *deepest = nested(EXPRESSION_MAX_DEPTH);
    g_assert_cmpint(match(deepest, "bc"), ==, LABEL_MATCH_NAMES);
    g_autofree char *too_deep = nested(EXPRESSION_MAX_DEPTH + 1);
    assert_refused(too_deep, "at most 32 levels");
    g_autofree char *too_long = g_strnfill(EXPRESSION_MAX_BYTES + 1, 'a');
    assert_refused(too_long, "at most 1024 characters");
}
