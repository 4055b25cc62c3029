#include "queueconf/fair/amounts.h"

#include <math.h>
#include <string.h>

#define SPACES " \t\r\n"

/* A number, perhaps "%", and perhaps a word. */
typedef struct {
    double number;
    bool is_percent;
    char word[16];
} Term;

/* Moves *text past the term and the spaces after it. */
static bool take_term(const char **text, Term *term)
{
    const char *at = *text + strspn(*text, SPACES);
    g_autofree char *digits = g_strndup(at, strspn(at, "0123456789."));
    char *end = NULL;
    term->number = fmin(g_ascii_strtod(digits, &end), (double)RESOURCE_MAX_AMOUNT);
    at += strlen(digits);
    at += strspn(at, SPACES);
    term->is_percent = *at == '%';
    at += term->is_percent;
    at += strspn(at, SPACES);
    size_t length = 0;
    for (; g_ascii_isalpha(*at) && length + 1 < sizeof term->word; at++) {
        term->word[length++] = g_ascii_tolower(*at);
    }
    term->word[length] = '\0';
    *text = at + strspn(at, SPACES);
    return g_ascii_isdigit(*digits) && *end == '\0';
}

static void set_amount(Amounts *amounts, int place, double number)
{
    amounts->of[place] = amounts->is_percent ? (Portion){PORTION_PERCENT, fmin(number, 100)}
                                             : (Portion){PORTION_ABSOLUTE, floor(number)};
}

static void fill(Amounts *amounts, double number)
{
    for (int place = 0; place < RESOURCE_MAX_TYPES; place++) {
        set_amount(amounts, place, number);
    }
}

/* `item` is "TYPE=AMOUNT", and ours to change. */
static bool parse_named(char *item, const ResourceTypes *types, Amounts *amounts, GError **error)
{
    char *name = strsep(&item, "=");
    const char *rest = item;
    Term term;
    if (rest == NULL || !take_term(&rest, &term) || *rest != '\0' || *term.word != '\0' ||
        term.is_percent != amounts->is_percent ||
        (!term.is_percent && term.number != floor(term.number))) {
        return fail(
            error, ERROR_INVALID,
            "each item must be TYPE=AMOUNT, all with whole numbers or all with percentages");
    }
    int place = resource_types_find(types, g_strstrip(name));
    if (place < 0) {
        return fail(error, ERROR_INVALID,
                    "\"%.80s\" is not memory-mb, vcores or one of yarn.resource-types", name);
    }
    set_amount(amounts, place, term.number);
    return true;
}

static bool parse_list(const char *text, const ResourceTypes *types, Amounts *amounts,
                       GError **error)
{
    g_autofree char *copy = g_strstrip(g_strdup(text));
    for (char *rest = copy; rest != NULL && *rest != '\0';) {
        if (!parse_named(strsep(&rest, ","), types, amounts, error)) {
            return false;
        }
    }
    return true;
}

/* Memory and processors, in either order; or one percentage of everything. */
static bool parse_pair(const char *text, Amounts *amounts)
{
    Term terms[2];
    if (!take_term(&text, &terms[0])) {
        return false;
    }
    if (*text == '\0' && terms[0].is_percent && *terms[0].word == '\0') {
        fill(amounts, terms[0].number);
        return true;
    }
    text += *text == ',';
    if (!take_term(&text, &terms[1]) || text[*text == ','] != '\0' ||
        terms[0].is_percent != terms[1].is_percent) {
        return false;
    }
    const char *memory_word = amounts->is_percent ? "memory" : "mb";
    int first = g_str_has_prefix(terms[0].word, memory_word) ? 0 : 1;
    fill(amounts, 0);
    set_amount(amounts, RESOURCE_MEMORY, terms[first].number);
    set_amount(amounts, RESOURCE_VCORES, terms[1 - first].number);
    return g_str_has_prefix(terms[first].word, memory_word) &&
           g_str_has_prefix(terms[1 - first].word, amounts->is_percent ? "cpu" : "vcores");
}

bool fair_amounts_parse(const char *text, const ResourceTypes *types, int64_t missing,
                        Amounts *amounts, GError **error)
{
    amounts->is_percent = strchr(text, '%') != NULL;
    if (strchr(text, '=') != NULL) {
        fill(amounts, amounts->is_percent ? 100 : (double)missing);
        return parse_list(text, types, amounts, error);
    }
    return parse_pair(text, amounts) ||
           fail(error, ERROR_INVALID,
                "\"%.80s\" is not such as \"1024 mb, 2 vcores\", \"memory-mb=1024, vcores=2\", "
                "\"50%%\" or \"50%% memory, 20%% cpu\"",
                text + strspn(text, SPACES));
}

Resource fair_amounts_resource(const Amounts *amounts, const ResourceTypes *types)
{
    Resource resource = {0};
    for (int place = 0; place < types->count; place++) {
        resource.amount[place] = (int64_t)amounts->of[place].value;
    }
    return resource;
}
