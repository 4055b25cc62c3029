#include "queueconf/capacity/portions.h"

#include "conf/value.h"

#include <string.h>

void portions_fill(Portion *portions, PortionKind kind, double value)
{
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        portions[type] = (Portion){kind, value};
    }
}

bool portions_are(const Portion *portions, const ResourceTypes *types, PortionKind kind)
{
    for (int type = 0; type < types->count; type++) {
        if (portions[type].kind != kind) {
            return false;
        }
    }
    return true;
}

static bool parse_amount(double number, const char *unit, const ResourceType *type,
                         Portion *portion, GError **error)
{
    int64_t amount = (int64_t)MIN(number, (double)RESOURCE_MAX_AMOUNT);
    if (*unit != '\0' && !resource_convert(amount, unit, type->unit, &amount, error)) {
        return false;
    }
    *portion = (Portion){PORTION_ABSOLUTE, (double)MIN(amount, RESOURCE_MAX_AMOUNT)};
    return true;
}

static bool parse_element(const char *text, const ResourceType *type, Portion *portion,
                          GError **error)
{
    g_autofree char *digits = g_strndup(text, strspn(text, "0123456789."));
    const char *suffix = text + strlen(digits);
    suffix += strspn(suffix, " ");
    double number = 0;
    if (!value_parse_real(digits, &number, NULL)) {
        return fail(error, ERROR_INVALID, "\"%.80s\" is not an amount, a percentage or a weight",
                    text);
    }
    if (strcmp(suffix, "%") == 0 || strcmp(suffix, "w") == 0) {
        *portion = (Portion){*suffix == 'w' ? PORTION_WEIGHT : PORTION_PERCENT, number};
        return true;
    }
    return parse_amount(number, suffix, type, portion, error);
}

/* `inside` is what stands between the brackets, and is ours to change. */
static bool parse_vector(char *inside, const ResourceTypes *types, Portions *portions,
                         GError **error)
{
    portions->is_vector = true;
    portions_fill(portions->of, PORTION_ABSOLUTE, 0);
    while (inside != NULL) {
        char *amount = strsep(&inside, ",");
        char *name = strsep(&amount, "=");
        g_strstrip(name);
        if (amount == NULL && *name == '\0') {
            continue;
        }
        if (amount == NULL) {
            return fail(error, ERROR_INVALID, "\"%.80s\" is not of the form TYPE=AMOUNT", name);
        }
        int place =
            strcmp(name, "memory") == 0 ? RESOURCE_MEMORY : resource_types_find(types, name);
        if (place < 0) {
            g_strlcpy(portions->unknown_type, name, sizeof portions->unknown_type);
        } else if (!parse_element(g_strstrip(amount), &types->type[place], &portions->of[place],
                                  error)) {
            g_prefix_error(error, "%s: ", name);
            return false;
        }
    }
    return true;
}

bool portions_parse(const char *text, const ResourceTypes *types, Portions *portions,
                    GError **error)
{
    *portions = (Portions){0};
    size_t length = strlen(text);
    if (text[0] == '[' && text[length - 1] == ']' && length > 2) {
        g_autofree char *inside = g_strndup(text + 1, length - 2);
        return parse_vector(inside, types, portions, error);
    }
    bool is_weight = g_str_has_suffix(text, "w");
    g_autofree char *digits = g_strchomp(g_strndup(text, length - is_weight));
    double number = 0;
    if (!value_parse_real(digits, &number, NULL)) {
        return fail(
            error, ERROR_INVALID,
            "\"%.80s\" is not a percentage such as 25, a weight such as 3w, or amounts such "
            "as [memory=4096,vcores=2]",
            text);
    }
    portions_fill(portions->of, is_weight ? PORTION_WEIGHT : PORTION_PERCENT, number);
    return true;
}
