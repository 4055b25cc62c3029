#include "os/refusals.h"

#include "core/hash.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/mutex.h"

typedef struct {
    size_t written;
    size_t left_out;
} Tally;

/* There is one log, and so one ration. */
static struct {
    GMutex lock;
    GHashTable *hosts; /* to their Tally; NULL until a minute's first line */
    int64_t began_ms;
    size_t written;
    size_t unnamed;
} window;

static void report_host(void *host, void *value, void *data G_GNUC_UNUSED)
{
    const Tally *tally = value;
    if (tally->left_out > 0) {
        log_warn("%zu more refusals of %s within a minute were not logged", tally->left_out,
                 (const char *)host);
    }
}

static void settle(int64_t now_ms)
{
    if (window.hosts == NULL || now_ms - window.began_ms < REFUSALS_WINDOW_MS) {
        return;
    }
    g_hash_table_foreach(window.hosts, report_host, NULL);
    if (window.unnamed > 0) {
        log_warn("%zu refusals of yet other hosts within a minute were not logged", window.unnamed);
    }
    g_clear_pointer(&window.hosts, g_hash_table_unref);
    window.written = 0;
    window.unnamed = 0;
}

void refusals_settle(int64_t now_ms)
{
    LOCK_UNTIL_RETURN(&window.lock);
    settle(now_ms);
}

static Tally *find_tally(const char *host, int64_t now_ms)
{
    if (window.hosts == NULL) {
        window.hosts = string_table_new(g_free, g_free);
        window.began_ms = now_ms;
    }
    Tally *tally = g_hash_table_lookup(window.hosts, host);
    if (tally == NULL && g_hash_table_size(window.hosts) < REFUSALS_HOSTS) {
        tally = g_new0(Tally, 1);
        g_hash_table_insert(window.hosts, g_strdup(host), tally);
    }
    return tally;
}

bool refusals_admit(const char *host)
{
    LOCK_UNTIL_RETURN(&window.lock);
    int64_t now_ms = clock_monotonic_us() / 1000;
    settle(now_ms);
    Tally *tally = find_tally(host, now_ms);
    if (tally == NULL) {
        window.unnamed++;
        return false;
    }
    if (tally->written >= (window.written < REFUSALS_IN_ALL ? REFUSALS_PER_HOST : 1)) {
        tally->left_out++;
        return false;
    }
    tally->written++;
    window.written++;
    return true;
}

void log_refusal(const char *host, const char *format, ...)
{
    if (log_is_enabled(LOG_LEVEL_WARN) && refusals_admit(host)) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *message = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        log_write(LOG_LEVEL_WARN, "%s", message);
    }
}
