/* Following a growing file through replies like a NodeManager's. */
#include "cli/log_cursor.h"
#include "test.h"

#include <string.h>

typedef struct {
    GRand *random;
    GString *file;
    GString *copy;
    LogCursor cursor;
    size_t served; /* bytes of the file that replies have carried */
} Follower;

static Follower follower_of(guint32 seed)
{
    return (Follower){.random = g_rand_new_with_seed(seed),
                      .file = g_string_new(NULL),
                      .copy = g_string_new(NULL)};
}

static void follower_clear(Follower *follower)
{
    g_rand_free(follower->random);
    g_string_free(follower->file, true);
    g_string_free(follower->copy, true);
    log_cursor_clear(&follower->cursor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Follower, follower_clear)

static GString *reply_to(Follower *follower, int64_t size)
{
    const GString *file = follower->file;
    size_t count = MIN((size_t)ABS(size), file->len);
    follower->served += count;
    GString *reply = g_string_new(NULL);
    g_string_printf(reply, "Container: c on n:1\nLogType:stdout\nLogLength:%zu\nLogContents:\n",
                    file->len);
    g_string_append_len(reply, file->str + (size < 0 ? file->len - count : 0), (gssize)count);
    return g_string_append(reply, "End of LogType:stdout.\n*****\n\n");
}

/* One request, whose reply arrives in random pieces and may break off. */
static void fetch(Follower *follower, bool may_break)
{
    g_autoptr(GString) reply = reply_to(follower, log_cursor_begin(&follower->cursor));
    for (size_t at = 0; at < reply->len;) {
        size_t size = (size_t)g_rand_int_range(follower->random, 1, 300);
        size = MIN(size, reply->len - at);
        const char *bytes = reply->str + at;
        at += size;
        g_assert_true(log_cursor_take(&follower->cursor, &bytes, &size, NULL));
        g_string_append_len(follower->copy, bytes, (gssize)size);
        if (may_break && g_rand_int_range(follower->random, 0, 10) == 0) {
            break;
        }
    }
}

static void grow(Follower *follower)
{
    for (int count = g_rand_int_range(follower->random, -500, 1000); count > 0; count--) {
        g_string_append_c(follower->file, (char)g_rand_int(follower->random));
    }
}

static void assert_catches_up(Follower *follower)
{
    fetch(follower, false);
    fetch(follower, false);
    g_assert_true(g_string_equal(follower->copy, follower->file));
}

TEST(log_cursor, each_byte_comes_once_however_replies_break_off)
{
    for (guint32 seed = 0; seed < 50; seed++) {
        g_auto(Follower) follower = follower_of(seed);
        for (int round = 0; round < 50; round++) {
            grow(&follower);
            fetch(&follower, true);
        }
        assert_catches_up(&follower);
    }
}

TEST(log_cursor, traffic_is_linear_in_the_file_and_none_while_it_is_idle)
{
    g_auto(Follower) follower = follower_of(1);
    for (int round = 0; round < 1000; round++) {
        grow(&follower);
        fetch(&follower, false);
    }
    assert_catches_up(&follower);
    size_t served = follower.served;
    g_assert_cmpuint(served, <, 3 * follower.file->len);
    assert_catches_up(&follower);
    g_assert_cmpuint(follower.served, ==, served);
}

TEST(log_cursor, a_file_that_was_emptied_is_read_from_its_start)
{
    g_auto(Follower) follower = follower_of(1);
    g_string_assign(follower.file, "the first\n");
    fetch(&follower, false);
    g_string_assign(follower.file, "next\n");
    fetch(&follower, false);
    fetch(&follower, false);
    g_assert_cmpstr(follower.copy->str, ==, "the first\nnext\n");
}

TEST(log_cursor, a_reply_that_is_no_log_is_refused)
{
    g_autofree char *endless = g_strnfill(LOG_HEADER_MAX_BYTES + 1, 'x');
    const char *const replies[] = {endless, "x\nLogContents:\n", "x\nLogLength:-1\nLogContents:\n",
                                   "x\nLogLength:9223372036854775807\nLogContents:\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++) {
        g_auto(LogCursor) cursor = {0};
        g_autoptr(GError) error = NULL;
        const char *bytes = replies[i];
        size_t size = strlen(bytes);
        log_cursor_begin(&cursor);
        g_assert_false(log_cursor_take(&cursor, &bytes, &size, &error));
        g_assert_error(error, WEFT_ERROR, ERROR_INVALID);
    }
}
