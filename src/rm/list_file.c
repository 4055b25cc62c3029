#include "rm/list_file.h"

#include "conf/file.h"
#include "core/bom.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

GString *list_file_read(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GString *text = file_read_whole(path, LIST_FILE_MAX_BYTES, &cause);
    if (text == NULL) {
        bool is_missing = access(path, F_OK) != 0 && errno == ENOENT;
        g_set_error(error, WEFT_ERROR, is_missing ? ERROR_NOT_FOUND : ERROR_CONFIG, "%s: %s", path,
                    cause->message);
    }
    return text;
}

/* Cuts out the line at *cursor, which may end in LF, CRLF or CR, and moves past it. */
static char *take_line(char **cursor)
{
    char *line = *cursor;
    char *end = line + strcspn(line, "\r\n");
    *cursor = end + (end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

static void split_words(char *line, GPtrArray *words)
{
    g_ptr_array_set_size(words, 0);
    for (char *word; (word = strsep(&line, " \t\f")) != NULL && word[0] != '#';) {
        if (word[0] != '\0') {
            g_ptr_array_add(words, word);
        }
    }
    g_ptr_array_add(words, NULL);
}

bool list_file_parse(const char *path, const GString *text, ListLineFunc on_line, void *data,
                     GError **error)
{
    if (strlen(text->str) != text->len) {
        return fail(error, ERROR_CONFIG, "%s holds a zero byte: save it as UTF-8 text", path);
    }
    g_autofree char *copy = g_strdup(text->str);
    char *cursor = copy + bom_length(copy);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (int number = 1; *cursor != '\0'; number++) {
        split_words(take_line(&cursor), words);
        if (words->len > 1) {
            on_line(&(ListLine){path, number, (const char *const *)words->pdata}, data);
        }
    }
    return true;
}

bool list_file_is_host(const char *word)
{
    return word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_:%")] == '\0';
}
