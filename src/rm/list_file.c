#include "rm/list_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static bool read_all(int fd, const char *path, GString *text, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        return fail(error, ERROR_CONFIG, "%s is not a regular file", path);
    }
    char chunk[16 * 1024];
    ssize_t count;
    while ((count = read(fd, chunk, sizeof chunk)) > 0) {
        if (g_string_append_len(text, chunk, count)->len > LIST_FILE_MAX_BYTES) {
            return fail(error, ERROR_LIMIT, "%s is larger than %d bytes", path,
                        LIST_FILE_MAX_BYTES);
        }
    }
    return count == 0 || fail_errno(error, "cannot read %s", path);
}

GString *list_file_read(const char *path, GError **error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        int cause = errno;
        g_set_error(error, WEFT_ERROR, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM,
                    "cannot open %s: %s", path, g_strerror(cause));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    bool whole = read_all(fd, path, text, error);
    close(fd);
    return whole ? g_steal_pointer(&text) : NULL;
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
    char *cursor = copy + (g_str_has_prefix(copy, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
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
