#include "cli/arguments.h"

#include "cli/units.h"
#include "core/memory_size.h"
#include "os/clock.h"

#include <string.h>

G_DEFINE_QUARK(weft_usage_error, usage_error)

typedef struct {
    const Option *option;
    const char *value;
} Given;

struct Arguments {
    GArray *given;
    GPtrArray *operands;
};

const Option *option_find(const Option *options, const char *word, const char **joined)
{
    if (word[0] != '-' || word[1] == '\0') {
        return NULL;
    }
    size_t length = strcspn(word, "=");
    for (const Option *option = options; option->name != NULL; option++) {
        if (word[1] == option->letter) {
            *joined = word[2] != '\0' ? word + 2 : NULL;
            return option;
        }
        if (word[1] == '-' && length == strlen(option->name) + 2 &&
            g_str_has_prefix(word + 2, option->name)) {
            *joined = word[length] != '\0' ? word + length + 1 : NULL;
            return option;
        }
    }
    return NULL;
}

void word_offer(Spelling *spelling, const char *known)
{
    spelling_offer(spelling, known);
    if (spelling->nearest == NULL && strlen(spelling->typed) > 1 &&
        g_str_has_prefix(known, spelling->typed)) {
        spelling->nearest = known;
        spelling->distance = 1;
    }
}

int word_find(const char *taker, const char *text, const char *const *words, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; words[i] != NULL; i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            return i;
        }
        const char *joint = words[i + 1] != NULL ? ", " : " or ";
        g_string_append_printf(list, "%s%s", i > 0 ? joint : "", words[i]);
    }
    g_set_error(error, USAGE_ERROR, 0, "%s takes %s, not \"%s\"", taker, list->str, text);
    return -1;
}

/* `yarn` has long options with one dash. */
static bool refuse_option(const Option *options, const char *word, GError **error)
{
    const char *name = word + strspn(word, "-");
    g_autofree char *typed = g_strndup(name, strcspn(name, "="));
    Spelling spelling = {.typed = typed};
    for (; options->name != NULL; options++) {
        word_offer(&spelling, options->name);
    }
    return spelling.nearest != NULL ? fail_usage(error, "there is no option %s; did you mean --%s?",
                                                 word, spelling.nearest)
                                    : fail_usage(error, "there is no option %s", word);
}

/* Reads the option at argv[*at], and leaves *at on its last word. */
static bool take_option(Arguments *arguments, const Option *options, int argc, char **argv, int *at,
                        GError **error)
{
    Given given = {0};
    given.option = option_find(options, argv[*at], &given.value);
    bool has_surplus = given.option != NULL && given.option->value == NULL && given.value != NULL;
    if (given.option == NULL || (has_surplus && argv[*at][1] != '-')) {
        return refuse_option(options, argv[*at], error);
    }
    if (has_surplus) {
        return fail_usage(error, "--%s takes no value", given.option->name);
    }
    if (given.option->value != NULL) {
        if (given.value == NULL && *at + 1 < argc && !g_str_equal(argv[*at + 1], "--")) {
            given.value = argv[++*at];
        }
        if (given.value == NULL || *given.value == '\0') {
            return fail_usage(error, "--%s needs a value", given.option->name);
        }
    }
    g_array_append_val(arguments->given, given);
    return true;
}

Arguments *arguments_parse(int argc, char **argv, const Option *options, bool operands_are_command,
                           GError **error)
{
    g_autoptr(Arguments) arguments = g_new(Arguments, 1);
    arguments->given = g_array_new(false, false, sizeof(Given));
    arguments->operands = g_ptr_array_new();
    bool options_ended = false;
    for (int at = 1; at < argc; at++) {
        if (options_ended || argv[at][0] != '-' || argv[at][1] == '\0') {
            g_ptr_array_add(arguments->operands, argv[at]);
            options_ended = options_ended || operands_are_command;
        } else if (g_str_equal(argv[at], "--")) {
            options_ended = true;
        } else if (!take_option(arguments, options, argc, argv, &at, error)) {
            return NULL;
        }
    }
    g_ptr_array_add(arguments->operands, NULL);
    return g_steal_pointer(&arguments);
}

void arguments_free(Arguments *arguments)
{
    g_array_unref(arguments->given);
    g_ptr_array_unref(arguments->operands);
    g_free(arguments);
}

const char *const *arguments_operands(const Arguments *arguments)
{
    return (const char *const *)arguments->operands->pdata;
}

GPtrArray *arguments_all(const Arguments *arguments, const char *name)
{
    GPtrArray *values = g_ptr_array_new();
    for (guint i = 0; i < arguments->given->len; i++) {
        const Given *given = &g_array_index(arguments->given, Given, i);
        if (g_str_equal(given->option->name, name)) {
            g_ptr_array_add(values, (char *)given->value);
        }
    }
    return values;
}

bool arguments_flag(const Arguments *arguments, const char *name)
{
    g_autoptr(GPtrArray) values = arguments_all(arguments, name);
    return values->len > 0;
}

const char *arguments_text(const Arguments *arguments, const char *name, const char *fallback)
{
    g_autoptr(GPtrArray) values = arguments_all(arguments, name);
    return values->len > 0 ? values->pdata[values->len - 1] : fallback;
}

bool arguments_number(const Arguments *arguments, const char *name, int min, int max, int *number,
                      GError **error)
{
    const char *text = arguments_text(arguments, name, NULL);
    gint64 value = *number;
    if (text != NULL && !g_ascii_string_to_signed(text, 10, min, max, &value, NULL)) {
        return fail_usage(error, "--%s takes a whole number from %d to %d, not \"%s\"", name, min,
                          max, text);
    }
    *number = (int)value;
    return true;
}

bool arguments_memory(const Arguments *arguments, const char *name, int64_t *megabytes,
                      GError **error)
{
    const char *text = arguments_text(arguments, name, NULL);
    if (text != NULL && !memory_parse(text, megabytes)) {
        return fail_usage(error, "--%s takes a size such as 512M or 1.5G, not \"%s\"", name, text);
    }
    return true;
}

bool arguments_time(const Arguments *arguments, const char *name, int64_t *time, GError **error)
{
    const char *text = arguments_text(arguments, name, NULL);
    if (text != NULL && !time_parse(text, clock_wall_ms(), time)) {
        return fail_usage(error,
                          "--%s takes how long ago, such as 90m, 12h or 7d, or a time such as "
                          "2026-03-01 or 2026-03-01T14:30, not \"%s\"",
                          name, text);
    }
    return true;
}
