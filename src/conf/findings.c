#include "conf/findings.h"

#include "core/arena.h"
#include "core/hash.h"

#include <string.h>

enum {
    MAX_MESSAGE_CHARACTERS = 1000,
    MAX_ERRORS_IN_MESSAGE = 20,
};

struct Findings {
    Arena *arena;
    GArray *all;       /* of Finding */
    GHashTable *texts; /* of those in `all` */
    size_t error_count;
};

Findings *findings_new(void)
{
    Findings *findings = g_new0(Findings, 1);
    findings->arena = arena_new();
    findings->all = g_array_new(FALSE, FALSE, sizeof(Finding));
    findings->texts = string_table_new(NULL, NULL);
    return findings;
}

void findings_free(Findings *findings)
{
    g_hash_table_unref(findings->texts);
    g_array_unref(findings->all);
    arena_free(findings->arena);
    g_free(findings);
}

/* Messages quote users' text, which must neither break the line nor command a terminal. */
static void append_printable(GString *line, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *at = valid;
    for (int count = 0; *at != '\0' && count < MAX_MESSAGE_CHARACTERS; count++) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(line, g_unichar_iscntrl(character) ? ' ' : character);
        at = g_utf8_next_char(at);
    }
    if (*at != '\0') {
        g_string_append(line, "...");
    }
}

void findings_add(Findings *findings, Severity severity, Origin origin, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) line = g_string_new(NULL);
    if (origin.file != NULL) {
        append_printable(line, origin.file);
        if (origin.line > 0) {
            g_string_append_printf(line, ":%d", origin.line);
        }
        g_string_append(line, ": ");
    }
    size_t message_start = line->len;
    append_printable(line, message);
    if (g_hash_table_contains(findings->texts, line->str)) {
        return;
    }

    char *text = arena_strdup(findings->arena, line->str);
    origin.file = arena_strdup(findings->arena, origin.file);
    Finding finding = {severity, origin, text + message_start, text};
    g_array_append_val(findings->all, finding);
    g_hash_table_add(findings->texts, text);
    findings->error_count += severity == FINDING_ERROR;
}

void findings_merge(Findings *findings, const Findings *more)
{
    for (size_t i = 0; i < findings_count(more); i++) {
        const Finding *finding = findings_at(more, i);
        findings_add(findings, finding->severity, finding->origin, "%s", finding->message);
    }
}

size_t findings_count(const Findings *findings)
{
    return findings->all->len;
}

const Finding *findings_at(const Findings *findings, size_t index)
{
    g_assert(index < findings->all->len);
    return &g_array_index(findings->all, Finding, index);
}

size_t findings_error_count(const Findings *findings)
{
    return findings->error_count;
}

bool findings_check(const Findings *findings, GError **error)
{
    if (findings->error_count == 0) {
        return true;
    }
    g_autoptr(GString) lines = g_string_new(NULL);
    size_t shown = 0;
    for (size_t i = 0; i < findings_count(findings) && shown < MAX_ERRORS_IN_MESSAGE; i++) {
        const Finding *finding = findings_at(findings, i);
        if (finding->severity == FINDING_ERROR) {
            g_string_append_printf(lines, "%s%s", shown++ > 0 ? "\n" : "", finding->text);
        }
    }
    if (shown < findings->error_count) {
        g_string_append_printf(lines, "\nand %zu more errors, which `weft check` lists",
                               findings->error_count - shown);
    }
    return fail(error, ERROR_CONFIG, "%s", lines->str);
}
