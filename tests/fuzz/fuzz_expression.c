/* A label expression is refused with a cause, or holds just where its negation does not. */
#include "fuzz.h"
#include "sched/labels/expression.h"

static LabelMatch test_name(const char *name, const void *context G_GNUC_UNUSED)
{
    return (LabelMatch)((unsigned char)name[0] % 3);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Expression) expression = expression_parse(text, &error);
    g_assert_true((expression == NULL) == (error != NULL));
    if (expression == NULL) {
        return 0;
    }
    bool holds = expression_match(expression, test_name, NULL) != LABEL_MATCH_NONE;
    g_autofree char *negated_text = g_strconcat("!(", text, ")", NULL);
    g_autoptr(Expression) negated = expression_parse(negated_text, NULL);
    if (negated != NULL) {
        g_assert_true(holds == (expression_match(negated, test_name, NULL) == LABEL_MATCH_NONE));
    }
    return 0;
}
