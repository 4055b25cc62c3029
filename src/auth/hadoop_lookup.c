#include "auth/hadoop_lookup.h"

#include "conf/programs.h"
#include "os/child.h"
#include "os/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define BASE64_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="

enum {
    POLL_MS = 100, /* how soon an interruption is noticed */
};

struct HadoopLookup {
    char *argv[3];
    char **environment;
    int64_t timeout_ms;
    atomic_bool is_interrupted;
    GPid jvm; /* 0 while there is none */
    int socket;
};

HadoopLookup *hadoop_lookup_new(const Conf *conf)
{
    HadoopLookup *lookup = g_new0(HadoopLookup, 1);
    g_autofree char *programs = conf_program_directory(conf, NULL);
    lookup->argv[0] = g_build_filename(programs != NULL ? programs : "/", "weft-lookup", NULL);
    lookup->argv[1] = g_strdup(conf_text(conf, SETTING_FS_COMMAND));
    lookup->timeout_ms = conf_int(conf, SETTING_HADOOP_LOOKUP_TIMEOUT_MS);
    lookup->environment = g_get_environ();
    const char *directory = conf_text(conf, SETTING_FS_CONF_DIR);
    directory = *directory != '\0' ? directory : conf_directory(conf);
    if (directory != NULL) {
        lookup->environment =
            g_environ_setenv(lookup->environment, "HADOOP_CONF_DIR", directory, TRUE);
    }
    return lookup;
}

/* So that it can be killed with whatever it has started. */
static void lead_session(G_GNUC_UNUSED void *data)
{
    setsid();
}

static bool start_jvm(HadoopLookup *lookup, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return fail(error, ERROR_CONFIG, "cannot make a socket: %s", g_strerror(errno));
    }
    g_autoptr(GError) cause = NULL;
    bool is_started =
        g_spawn_async_with_fds(NULL, lookup->argv, lookup->environment,
                               G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, lead_session,
                               NULL, &lookup->jvm, ends[1], -1, -1, &cause);
    close(ends[1]);
    lookup->socket = ends[0];
    if (!is_started) {
        close(ends[0]);
        lookup->jvm = 0;
    }
    return is_started || fail(error, ERROR_CONFIG, "%s", cause->message);
}

static void end_jvm(HadoopLookup *lookup)
{
    if (lookup->jvm != 0) {
        close(lookup->socket);
        kill(-lookup->jvm, SIGKILL);
        child_reap(lookup->jvm);
        lookup->jvm = 0;
    }
}

void hadoop_lookup_free(HadoopLookup *lookup)
{
    if (lookup != NULL) {
        end_jvm(lookup);
        g_strfreev(lookup->environment);
        g_free(lookup->argv[1]);
        g_free(lookup->argv[0]);
        g_free(lookup);
    }
}

void hadoop_lookup_interrupt(HadoopLookup *lookup)
{
    lookup->is_interrupted = true;
}

static bool is_readable(const HadoopLookup *lookup, int patience_ms)
{
    return poll(&(struct pollfd){.fd = lookup->socket, .events = POLLIN}, 1, patience_ms) > 0;
}

static bool read_line(HadoopLookup *lookup, GString *line, GError **error)
{
    int64_t deadline = clock_boot_ms() + lookup->timeout_ms;
    while (line->len == 0 || line->str[line->len - 1] != '\n') {
        if (lookup->is_interrupted) {
            return fail(error, ERROR_CONFIG, "the question was withdrawn");
        }
        if (clock_boot_ms() > deadline) {
            return fail(error, ERROR_CONFIG, "it gave no answer within %" PRId64 " ms (%s)",
                        lookup->timeout_ms, setting_name(SETTING_HADOOP_LOOKUP_TIMEOUT_MS));
        }
        if (!is_readable(lookup, POLL_MS)) {
            continue;
        }
        char bytes[4096];
        ssize_t count = TEMP_FAILURE_RETRY(read(lookup->socket, bytes, sizeof bytes));
        if (count <= 0) {
            return fail(error, ERROR_CONFIG, "its JVM ended with no answer");
        }
        if (g_string_append_len(line, bytes, count)->len > LOOKUP_MAX_ANSWER_BYTES) {
            return fail(error, ERROR_CONFIG, "its answer has over %d bytes",
                        LOOKUP_MAX_ANSWER_BYTES);
        }
    }
    g_string_truncate(line, line->len - 1);
    return true;
}

static char *decode_word(const char *word)
{
    gsize size = 0;
    g_autofree char *bytes = (char *)g_base64_decode(word, &size);
    bool is_text = word[strspn(word, BASE64_LETTERS)] == '\0' && strlen(word) % 4 == 0 &&
                   g_utf8_validate_len(bytes, size, NULL);
    return is_text ? g_strndup(bytes, size) : NULL;
}

char **hadoop_lookup_parse(const char *line, GError **error)
{
    if (g_str_has_prefix(line, "failed ")) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "%.2000s", line + strlen("failed "));
        return NULL;
    }
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_autoptr(GStrvBuilder) answer = g_strv_builder_new();
    bool is_sound = g_strcmp0(words[0], "ok") == 0;
    for (size_t i = 1; is_sound && words[i] != NULL; i++) {
        g_autofree char *word = decode_word(words[i]);
        is_sound = word != NULL;
        g_strv_builder_add(answer, is_sound ? word : "");
    }
    if (!is_sound) { /* it is not quoted, since it may hold a password */
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "its answer is malformed");
        return NULL;
    }
    return g_strv_builder_end(answer);
}

char **hadoop_lookup_ask(HadoopLookup *lookup, const char *kind, const char *first,
                         const char *second, GError **error)
{
    if (lookup->jvm != 0 && is_readable(lookup, 0)) { /* unasked, so it has ended */
        end_jvm(lookup);
    }
    if (lookup->jvm == 0 && !start_jvm(lookup, error)) {
        return NULL;
    }
    g_autofree char *one = g_base64_encode((const guchar *)first, strlen(first));
    g_autofree char *two = g_base64_encode((const guchar *)second, strlen(second));
    g_autofree char *question = g_strdup_printf("%s %s %s\n", kind, one, two);
    /* If this fails, the script has ended, and what it has left to read says why. */
    send(lookup->socket, question, strlen(question), MSG_NOSIGNAL | MSG_DONTWAIT);
    g_autoptr(GString) line = g_string_new(NULL);
    if (!read_line(lookup, line, error)) {
        end_jvm(lookup);
        return NULL;
    }
    return hadoop_lookup_parse(line->str, error);
}
