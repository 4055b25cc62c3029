#include "sim/words.h"

#include <string.h>

typedef struct {
    const char *at; /* in a text that ends with NUL */
    char *to;       /* where the next byte of a word goes */
} Scan;

/* Text that was copied from a page often has no-break spaces. */
static const char *skip_spaces(const char *at)
{
    for (;;) {
        if (g_ascii_isspace(*at)) {
            at++;
        } else if (at[0] == '\xc2' && at[1] == '\xa0') {
            at += 2;
        } else {
            return at;
        }
    }
}

static bool take_escape(Scan *scan, GError **error)
{
    const char *at = scan->at;
    if (*at == '"' || *at == '\\' || *at == 'n') {
        *scan->to++ = (char)(*at == 'n' ? '\n' : *at);
        scan->at++;
        return true;
    }
    if (*at != 'x' || !g_ascii_isxdigit(at[1]) || !g_ascii_isxdigit(at[2]) ||
        (at[1] == '0' && at[2] == '0')) {
        return fail(error, ERROR_INVALID,
                    "between quotes, a backslash begins \\\", \\\\, \\n or \\x01 to \\xff");
    }
    *scan->to++ = (char)(g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
    scan->at += 3;
    return true;
}

/* From just after the opening quote. */
static bool take_quoted(Scan *scan, GError **error)
{
    for (char c; (c = *scan->at++) != '"';) {
        if (c == '\0') {
            return fail(error, ERROR_INVALID, "a quote is not closed");
        }
        if (c != '\\') {
            *scan->to++ = c;
        } else if (!take_escape(scan, error)) {
            return false;
        }
    }
    return true;
}

/* Whether the word that has begun at `start` goes on with `next`, after spaces. */
static bool goes_on(const char *start, const char *end, const char *next)
{
    bool is_open = end > start && (end[-1] == ',' || end[-1] == '=');
    bool is_open_range = end - start >= 2 && end[-1] == '.' && end[-2] == '.';
    return *next != '\0' && *next != '#' &&
           (is_open || is_open_range || *next == ',' || *next == '=' ||
            strncmp(next, "..", 2) == 0);
}

static bool take_word(Scan *scan, Word *word, GError **error)
{
    const char *start = scan->at;
    *word = (Word){.value = scan->to};
    while (*scan->at != '\0') {
        const char *next = skip_spaces(scan->at);
        if (next != scan->at && !goes_on(start, scan->at, next)) {
            break;
        }
        scan->at = next + 1;
        if (*next == '=' && word->key == NULL) {
            *scan->to++ = '\0';
            *word = (Word){.key = word->value, .value = scan->to};
        } else if (*next == '=' &&
                   memchr(word->value, ',', (size_t)(scan->to - word->value)) == NULL) {
            return fail(error, ERROR_INVALID, "%.40s has no value, or one that needs quotes",
                        word->key);
        } else if (*next != '"') {
            *scan->to++ = *next;
        } else if (!take_quoted(scan, error)) {
            return false;
        }
    }
    *scan->to++ = '\0';
    return true;
}

bool words_split(const char *line, size_t size, Arena *arena, Words *words, GError **error)
{
    if (memchr(line, '\0', size) != NULL) {
        return fail(error, ERROR_INVALID, "the line has a NUL byte; a workload is text in UTF-8");
    }
    Scan scan = {arena_strndup(arena, line, size), arena_alloc(arena, size + 1)};
    for (words->count = 0;; words->count++) {
        scan.at = skip_spaces(scan.at);
        if (*scan.at == '\0' || *scan.at == '#') {
            return true;
        }
        if (words->count == WORDS_MAX) {
            return fail(error, ERROR_LIMIT, "a line may have at most %d words", WORDS_MAX);
        }
        if (!take_word(&scan, &words->word[words->count], error)) {
            return false;
        }
    }
}

static bool is_plain(const char *text)
{
    const char *end = text;
    while (g_ascii_isalnum(*end) || (*end != '\0' && strchr("-_./:@", *end) != NULL)) {
        end++;
    }
    return *end == '\0' && end > text && strstr(text, "..") == NULL;
}

void words_append(GString *out, const char *text)
{
    if (is_plain(text)) {
        g_string_append(out, text);
        return;
    }
    g_string_append_c(out, '"');
    while (*text != '\0') {
        gunichar character = g_utf8_get_char_validated(text, -1);
        const char *next = text + 1;
        if (*text == '"' || *text == '\\') {
            g_string_append_printf(out, "\\%c", *text);
        } else if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            next = g_utf8_next_char(text);
            g_string_append_len(out, text, next - text);
        } else {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text);
        }
        text = next;
    }
    g_string_append_c(out, '"');
}
