#include "auth/kerberos/tickets.h"

#include "os/clock.h"
#include "os/log.h"
#include "os/mutex.h"

enum {
    MIN_PAUSE_MS = 250,       /* after a failure; until then it is the answer to everyone */
    MAX_PAUSE_MS = 60 * 1000, /* also how soon a jump of the wall clock is noticed */
    DOUBT_INTERVAL_MS = 60 * 1000,
};

struct TicketCache {
    krb5_context library;
    krb5_ccache handle;
    char *name;
    int64_t renewal_ms; /* by the wall clock */
    int64_t expiry_ms;
};

/* Its owner and its thread each have a reference. */
struct Tickets {
    Keytab *keytab;
    char *principal;

    GMutex asking; /* held while the KDC is asked, and for these two */
    GError *failure;
    int64_t failed_us;

    GMutex mutex; /* for the rest; never held for long */
    GCond changed;
    bool is_freed;
    bool is_doubted;
    int64_t next_doubt_ms; /* until then none counts */
    TicketCache *cache;    /* NULL until the first login */
};

/* ---- One cache ---- */

const char *ticket_cache_name(const TicketCache *cache)
{
    return cache->name;
}

static void clear_cache(void *data)
{
    TicketCache *cache = data;
    if (cache->handle != NULL) {
        krb5_cc_destroy(cache->library, cache->handle);
    }
    g_clear_pointer(&cache->library, krb5_free_context);
    g_free(cache->name);
}

void ticket_cache_unref(TicketCache *cache)
{
    if (cache != NULL) {
        g_atomic_rc_box_release_full(cache, clear_cache);
    }
}

/* The KDC's clock may differ from ours, so only the length of the ticket's life is taken. */
static void note_life(TicketCache *cache, const krb5_ticket_times *times)
{
    krb5_timestamp start = times->starttime != 0 ? times->starttime : times->authtime;
    int64_t life_ms = (int64_t)((uint32_t)times->endtime - (uint32_t)start) * 1000;
    int64_t start_ms = clock_wall_ms() - 1000; /* its times are rounded down to seconds */
    cache->renewal_ms = start_ms + life_ms / 5 * 4;
    cache->expiry_ms = start_ms + life_ms;
}

static krb5_error_code fill_cache(TicketCache *cache, krb5_principal client, krb5_keytab keys)
{
    krb5_get_init_creds_opt *options = NULL;
    krb5_error_code cause = krb5_get_init_creds_opt_alloc(cache->library, &options);
    if (cause == 0) {
        cause = krb5_cc_new_unique(cache->library, "MEMORY", NULL, &cache->handle);
    }
    if (cause == 0) {
        cause = krb5_get_init_creds_opt_set_out_ccache(cache->library, options, cache->handle);
    }
    krb5_creds ticket = {0};
    if (cause == 0) {
        cause = krb5_get_init_creds_keytab(cache->library, &ticket, client, keys, 0, NULL, options);
    }
    if (cause == 0) {
        cache->name = g_strconcat("MEMORY:", krb5_cc_get_name(cache->library, cache->handle), NULL);
        note_life(cache, &ticket.times);
    }
    krb5_free_cred_contents(cache->library, &ticket);
    krb5_get_init_creds_opt_free(cache->library, options);
    return cause;
}

static TicketCache *ask_kdc(const Tickets *tickets, GError **error)
{
    g_autoptr(TicketCache) cache = g_atomic_rc_box_new0(TicketCache);
    cache->library = library_open(error);
    if (cache->library == NULL) {
        return NULL;
    }
    krb5_principal client = NULL;
    krb5_error_code cause = krb5_parse_name(cache->library, tickets->principal, &client);
    if (cause == 0) {
        krb5_keytab keys = keytab_open(tickets->keytab, cache->library);
        cause = fill_cache(cache, client, keys);
        krb5_kt_close(cache->library, keys);
        krb5_free_principal(cache->library, client);
    }
    if (cause != 0) {
        bool is_stale =
            cause == KRB5KDC_ERR_PREAUTH_FAILED || cause == KRB5KRB_AP_ERR_BAD_INTEGRITY;
        library_fail(error, ERROR_DENIED, cache->library, cause, "cannot log in as %s%s",
                     tickets->principal, is_stale ? ", whose keytab is out of date" : "");
        return NULL;
    }
    return g_steal_pointer(&cache);
}

/* ---- One after another ---- */

static void clear_tickets(void *data)
{
    Tickets *tickets = data;
    ticket_cache_unref(tickets->cache);
    g_cond_clear(&tickets->changed);
    g_mutex_clear(&tickets->mutex);
    g_clear_error(&tickets->failure);
    g_mutex_clear(&tickets->asking);
    g_free(tickets->principal);
    keytab_unref(tickets->keytab);
}

static TicketCache *valid_cache(Tickets *tickets)
{
    LOCK_UNTIL_RETURN(&tickets->mutex);
    bool is_valid = tickets->cache != NULL && clock_wall_ms() < tickets->cache->expiry_ms;
    return is_valid ? g_atomic_rc_box_acquire(tickets->cache) : NULL;
}

static void *keep_renewing(void *data);

static void put_cache(Tickets *tickets, TicketCache *cache)
{
    LOCK_UNTIL_RETURN(&tickets->mutex);
    if (tickets->cache == NULL) {
        g_thread_unref(g_thread_new("kerberos", keep_renewing, g_atomic_rc_box_acquire(tickets)));
    }
    ticket_cache_unref(tickets->cache);
    tickets->cache = g_atomic_rc_box_acquire(cache);
}

/* With `asking` held. */
static TicketCache *log_in(Tickets *tickets, GError **error)
{
    if (tickets->failure == NULL ||
        clock_monotonic_us() - tickets->failed_us >= (int64_t)MIN_PAUSE_MS * 1000) {
        g_clear_error(&tickets->failure);
        TicketCache *cache = ask_kdc(tickets, &tickets->failure);
        if (cache != NULL) {
            put_cache(tickets, cache);
            return cache;
        }
        tickets->failed_us = clock_monotonic_us();
    }
    g_propagate_error(error, g_error_copy(tickets->failure));
    return NULL;
}

/* The tries come closer together as the end nears. After it, whoever needs a ticket tries too. */
static int64_t pause_ms(const TicketCache *cache)
{
    int64_t now = clock_wall_ms();
    int64_t pause =
        now < cache->renewal_ms ? cache->renewal_ms - now : ABS(cache->expiry_ms - now) / 4;
    return CLAMP(pause, MIN_PAUSE_MS, MAX_PAUSE_MS);
}

/* False when the owner has gone. */
static bool await_renewal(Tickets *tickets)
{
    LOCK_UNTIL_RETURN(&tickets->mutex);
    do {
        int64_t until_us = g_get_monotonic_time() + pause_ms(tickets->cache) * 1000;
        while (!tickets->is_freed && !tickets->is_doubted &&
               g_cond_wait_until(&tickets->changed, &tickets->mutex, until_us)) {
        }
    } while (!tickets->is_freed && !tickets->is_doubted &&
             clock_wall_ms() < tickets->cache->renewal_ms);
    tickets->is_doubted = false;
    return !tickets->is_freed;
}

static void renew(Tickets *tickets)
{
    LOCK_UNTIL_RETURN(&tickets->asking);
    g_autoptr(GError) error = NULL;
    g_autoptr(TicketCache) cache = log_in(tickets, &error);
    if (cache != NULL) {
        log_debug("renewed the Kerberos login of %s", tickets->principal);
    } else {
        log_warn("the Kerberos login was not renewed, and will be tried again: %s", error->message);
    }
}

static void *keep_renewing(void *data)
{
    Tickets *tickets = data;
    while (await_renewal(tickets)) {
        library_enter();
        renew(tickets);
        library_leave();
    }
    library_enter();
    g_atomic_rc_box_release_full(tickets, clear_tickets);
    library_leave();
    return NULL;
}

Tickets *tickets_new(Keytab *keytab, const char *principal)
{
    Tickets *tickets = g_atomic_rc_box_new0(Tickets);
    tickets->keytab = keytab_ref(keytab);
    tickets->principal = g_strdup(principal);
    g_mutex_init(&tickets->asking);
    g_mutex_init(&tickets->mutex);
    g_cond_init(&tickets->changed);
    return tickets;
}

void tickets_free(Tickets *tickets)
{
    if (tickets == NULL) {
        return;
    }
    g_mutex_lock(&tickets->mutex);
    tickets->is_freed = true;
    g_cond_signal(&tickets->changed);
    g_mutex_unlock(&tickets->mutex);
    g_atomic_rc_box_release_full(tickets, clear_tickets);
}

TicketCache *tickets_get(Tickets *tickets, GError **error)
{
    TicketCache *cache = valid_cache(tickets);
    if (cache != NULL) {
        return cache;
    }
    LOCK_UNTIL_RETURN(&tickets->asking);
    cache = valid_cache(tickets); /* another thread may have been asking */
    return cache != NULL ? cache : log_in(tickets, error);
}

void tickets_doubt(Tickets *tickets)
{
    LOCK_UNTIL_RETURN(&tickets->mutex);
    if (clock_boot_ms() >= tickets->next_doubt_ms) {
        tickets->next_doubt_ms = clock_boot_ms() + DOUBT_INTERVAL_MS;
        tickets->is_doubted = true;
        g_cond_signal(&tickets->changed);
    }
}
