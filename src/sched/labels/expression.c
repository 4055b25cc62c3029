#include "sched/labels/expression.h"

#include <string.h>

/* Negations are pushed down to the names while parsing, so an expression is only these. */
typedef enum {
    TERM_NAME,
    TERM_NOT_NAME,
    TERM_ALL,
    TERM_ANY,
} TermKind;

typedef struct {
    TermKind kind;
    const char *name;
} Term;

struct Expression {
    GArray *terms;    /* of Term, in postfix order: ALL and ANY join the two values before them */
    GPtrArray *names; /* which owns them */
    GPtrArray *wanted_names;
};

typedef struct {
    const char *text;
    const char *at;
    Expression *expression;
    GError **error;
} Parser;

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) ||
           (length > 0 && (text[length] == '-' || text[length] == '_'))) {
        length++;
    }
    return length;
}

bool label_check_name(const char *name, GError **error)
{
    size_t length = strlen(name);
    if (length > LABEL_MAX_BYTES) {
        return fail(error, ERROR_BAD_LABEL, "a label has at most %d characters", LABEL_MAX_BYTES);
    }
    return (length > 0 && name_length(name) == length) ||
           fail(error, ERROR_BAD_LABEL,
                "'%s' cannot be a label: a label has letters, digits, '-' and '_', and begins with "
                "a letter or a digit",
                name);
}

static void skip_spaces(Parser *parser)
{
    while (g_ascii_isspace(*parser->at)) {
        parser->at++;
    }
}

static bool take(Parser *parser, char symbol)
{
    skip_spaces(parser);
    bool is_there = *parser->at == symbol;
    parser->at += is_there;
    return is_there;
}

static bool refuse(const Parser *parser, const char *cause)
{
    if (*parser->at == '\0') {
        return fail(parser->error, ERROR_BAD_LABEL, "label expression '%s': %s at its end",
                    parser->text, cause);
    }
    return fail(parser->error, ERROR_BAD_LABEL, "label expression '%s': %s at character %d, '%s'",
                parser->text, cause, (int)(parser->at - parser->text) + 1, parser->at);
}

static void emit(const Parser *parser, TermKind kind, const char *name)
{
    Term term = {kind, name};
    g_array_append_val(parser->expression->terms, term);
}

static bool parse_name(Parser *parser, bool negated)
{
    bool is_default = g_str_has_prefix(parser->at, DEFAULT_PARTITION_NAME);
    size_t length = is_default ? strlen(DEFAULT_PARTITION_NAME) : name_length(parser->at);
    if (length == 0) {
        return refuse(parser, "a name, '!' or '(' is expected");
    }
    g_autofree char *read = g_strndup(parser->at, length);
    parser->at += length;

    const Expression *expression = parser->expression;
    guint index = expression->names->len;
    if (!g_ptr_array_find_with_equal_func(expression->names, read, g_str_equal, &index)) {
        g_ptr_array_add(expression->names, g_steal_pointer(&read));
    }
    char *name = expression->names->pdata[index];
    if (!negated && !g_ptr_array_find(expression->wanted_names, name, NULL)) {
        g_ptr_array_add(expression->wanted_names, name);
    }
    emit(parser, negated ? TERM_NOT_NAME : TERM_NAME, name);
    return true;
}

static bool parse_chain(Parser *parser, char symbol, bool negated, int depth);

static bool parse_operand(Parser *parser, bool negated, int depth)
{
    while (take(parser, '!')) {
        negated = !negated;
    }
    if (!take(parser, '(')) {
        return parse_name(parser, negated);
    }
    if (depth == EXPRESSION_MAX_DEPTH) {
        return fail(parser->error, ERROR_BAD_LABEL,
                    "a label expression may have at most %d levels of parentheses",
                    EXPRESSION_MAX_DEPTH);
    }
    return parse_chain(parser, '|', negated, depth + 1) &&
           (take(parser, ')') || refuse(parser, "'&', '|' or ')' is expected"));
}

/* Parts that `symbol` joins: for '|' those are chains of '&', and for '&' operands. */
static bool parse_chain(Parser *parser, char symbol, bool negated, int depth)
{
    for (bool is_first = true; is_first || take(parser, symbol); is_first = false) {
        parser->at += !is_first && *parser->at == symbol; /* doubled, it means the same */
        if (!(symbol == '|' ? parse_chain(parser, '&', negated, depth)
                            : parse_operand(parser, negated, depth))) {
            return false;
        }
        if (!is_first) {
            emit(parser, (symbol == '&') != negated ? TERM_ALL : TERM_ANY, NULL);
        }
    }
    return true;
}

Expression *expression_parse(const char *text, GError **error)
{
    if (strlen(text) > EXPRESSION_MAX_BYTES) {
        g_set_error(error, WEFT_ERROR, ERROR_BAD_LABEL,
                    "a label expression may have at most %d characters", EXPRESSION_MAX_BYTES);
        return NULL;
    }
    g_autoptr(Expression) expression = g_new(Expression, 1);
    *expression = (Expression){
        .terms = g_array_new(FALSE, FALSE, sizeof(Term)),
        .names = g_ptr_array_new_with_free_func(g_free),
        .wanted_names = g_ptr_array_new(),
    };
    Parser parser = {text, text, expression, error};
    if (!parse_chain(&parser, '|', false, 0) ||
        (*parser.at != '\0' && !refuse(&parser, "'&' or '|' is expected"))) {
        return NULL;
    }
    g_ptr_array_add(expression->names, NULL);
    g_ptr_array_add(expression->wanted_names, NULL);
    return g_steal_pointer(&expression);
}

void expression_free(Expression *expression)
{
    g_array_unref(expression->terms);
    g_ptr_array_unref(expression->names);
    g_ptr_array_unref(expression->wanted_names);
    g_free(expression);
}

const char *const *expression_names(const Expression *expression)
{
    return (const char *const *)expression->names->pdata;
}

const char *const *expression_wanted_names(const Expression *expression)
{
    return (const char *const *)expression->wanted_names->pdata;
}

LabelMatch expression_match(const Expression *expression,
                            LabelMatch (*test)(const char *name, const void *context),
                            const void *context)
{
    /* Each level of parentheses leaves at most one value waiting for an '|' and one for an '&'. */
    LabelMatch stack[2 * (EXPRESSION_MAX_DEPTH + 1) + 1] = {0};
    size_t height = 0;
    for (guint i = 0; i < expression->terms->len; i++) {
        const Term *term = &g_array_index(expression->terms, Term, i);
        if (term->kind == TERM_NAME) {
            stack[height++] = test(term->name, context);
        } else if (term->kind == TERM_NOT_NAME) {
            stack[height++] = test(term->name, context) == LABEL_MATCH_NONE ? LABEL_MATCH_NARROWS
                                                                            : LABEL_MATCH_NONE;
        } else {
            g_assert(height >= 2);
            LabelMatch right = stack[--height];
            LabelMatch left = stack[height - 1];
            bool fails = term->kind == TERM_ALL && MIN(left, right) == LABEL_MATCH_NONE;
            stack[height - 1] = fails ? LABEL_MATCH_NONE : MAX(left, right);
        }
    }
    return stack[0];
}
