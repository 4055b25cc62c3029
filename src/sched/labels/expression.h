/* Label expressions: names with & | ! and parentheses. `!` binds tightest, and `|` loosest. */
#pragma once

#include "core/error.h"

#define DEFAULT_PARTITION_NAME "<DEFAULT_PARTITION>"

enum {
    LABEL_MAX_BYTES = 255,
    EXPRESSION_MAX_BYTES = 1024,
    EXPRESSION_MAX_DEPTH = 32,
};

typedef struct Expression Expression;

/* Checks the syntax alone. Fails with ERROR_BAD_LABEL, and says where. */
Expression *expression_parse(const char *text, GError **error);
void expression_free(Expression *expression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expression, expression_free)

/*
 * Its distinct names in the order of the text, and then NULL: all, or those that are not negated.
 */
const char *const *expression_names(const Expression *expression);
const char *const *expression_wanted_names(const Expression *expression);

/* In the order of strength. */
typedef enum {
    LABEL_MATCH_NONE,
    LABEL_MATCH_NARROWS, /* it holds, but only by tags and negations, which choose no partition */
    LABEL_MATCH_NAMES,   /* it holds by an alternative that names a label, a merge or the default */
} LabelMatch;

/* `test` says of one name whether a node has it, and if so of which kind it is. */
LabelMatch expression_match(const Expression *expression,
                            LabelMatch (*test)(const char *name, const void *context),
                            const void *context);

/* Hadoop's rule for the name of a label. Fails with ERROR_BAD_LABEL. */
bool label_check_name(const char *name, GError **error);
