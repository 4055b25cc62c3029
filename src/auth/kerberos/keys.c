#include "auth/kerberos/keys.h"

#include "conf/file.h"
#include "os/log.h"
#include "os/mutex.h"

#include <stdatomic.h>

struct Keytab {
    char *path;
    char *principal;
    GMutex mutex; /* for the rest */
    krb5_context library;
    krb5_keytab copy; /* the library keeps it while any handle is open */
    char *stamp;
};

static krb5_keytab open_in_memory(krb5_context library, const char *name)
{
    krb5_keytab handle = NULL;
    if (krb5_kt_resolve(library, name, &handle) != 0) {
        g_error("out of memory for a keytab");
    }
    return handle;
}

static bool is_wanted(const Keytab *keytab, const krb5_keytab_entry *entry)
{
    g_autofree char *name = library_principal_text(keytab->library, entry->principal);
    return g_str_equal(keytab->principal, EVERY_HTTP_PRINCIPAL)
               ? g_str_has_prefix(name, "HTTP/")
               : g_str_equal(name, keytab->principal);
}

static krb5_error_code copy_entries(const Keytab *keytab, krb5_keytab file, krb5_keytab copy)
{
    krb5_kt_cursor cursor;
    krb5_error_code cause = krb5_kt_start_seq_get(keytab->library, file, &cursor);
    if (cause != 0) {
        return cause;
    }
    krb5_keytab_entry entry;
    while (cause == 0 &&
           (cause = krb5_kt_next_entry(keytab->library, file, &entry, &cursor)) == 0) {
        cause = is_wanted(keytab, &entry) ? krb5_kt_add_entry(keytab->library, copy, &entry) : 0;
        krb5_free_keytab_entry_contents(keytab->library, &entry);
    }
    krb5_kt_end_seq_get(keytab->library, file, &cursor);
    return cause == KRB5_KT_END ? 0 : cause;
}

static bool fill(const Keytab *keytab, krb5_keytab copy, GError **error)
{
    g_autofree char *name = g_strconcat("FILE:", keytab->path, NULL);
    krb5_keytab file = NULL;
    krb5_error_code cause = krb5_kt_resolve(keytab->library, name, &file);
    if (cause == 0) {
        cause = copy_entries(keytab, file, copy);
        krb5_kt_close(keytab->library, file);
    }
    if (cause != 0) {
        return library_fail(error, ERROR_CONFIG, keytab->library, cause,
                            "cannot read the keytab %s", keytab->path);
    }
    bool is_any = g_str_equal(keytab->principal, EVERY_HTTP_PRINCIPAL);
    return krb5_kt_have_content(keytab->library, copy) == 0 ||
           fail(error, ERROR_CONFIG, "the keytab %s has no key of %s; `klist -k` lists what it has",
                keytab->path, is_any ? "an HTTP/ principal" : keytab->principal);
}

/* A failure leaves the last copy in place. */
static bool copy_file(Keytab *keytab, GError **error)
{
    static atomic_uint copies;
    g_autofree char *name = g_strdup_printf("MEMORY:weft-%u", copies++);
    krb5_keytab copy = open_in_memory(keytab->library, name);
    bool is_filled = fill(keytab, copy, error);
    krb5_keytab unused = is_filled ? keytab->copy : copy;
    if (is_filled) {
        keytab->copy = copy;
    }
    if (unused != NULL) {
        krb5_kt_close(keytab->library, unused);
    }
    return is_filled;
}

Keytab *keytab_read(const char *path, const char *principal, GError **error)
{
    Keytab *keytab = g_atomic_rc_box_new0(Keytab);
    keytab->path = g_strdup(path);
    keytab->principal = g_strdup(principal);
    g_mutex_init(&keytab->mutex);
    keytab->stamp = file_stamp(path);
    keytab->library = library_open(error);
    if (keytab->library == NULL || !copy_file(keytab, error)) {
        g_clear_pointer(&keytab, keytab_unref);
    }
    return keytab;
}

Keytab *keytab_ref(Keytab *keytab)
{
    return g_atomic_rc_box_acquire(keytab);
}

static void clear(void *data)
{
    Keytab *keytab = data;
    if (keytab->copy != NULL) {
        krb5_kt_close(keytab->library, keytab->copy);
    }
    g_clear_pointer(&keytab->library, krb5_free_context);
    g_mutex_clear(&keytab->mutex);
    g_free(keytab->stamp);
    g_free(keytab->principal);
    g_free(keytab->path);
}

void keytab_unref(Keytab *keytab)
{
    if (keytab != NULL) {
        g_atomic_rc_box_release_full(keytab, clear);
    }
}

static void follow_file(Keytab *keytab)
{
    g_autofree char *stamp = file_stamp(keytab->path);
    if (stamp == NULL || g_strcmp0(stamp, keytab->stamp) == 0) {
        return;
    }
    g_free(keytab->stamp);
    keytab->stamp = g_steal_pointer(&stamp);
    g_autoptr(GError) error = NULL;
    if (copy_file(keytab, &error)) {
        log_info("the keytab %s has changed, and was read again", keytab->path);
    } else {
        log_warn("going on with the keys that were read before: %s", error->message);
    }
}

krb5_keytab keytab_open(Keytab *keytab, krb5_context library)
{
    LOCK_UNTIL_RETURN(&keytab->mutex);
    follow_file(keytab);
    char name[MAX_KEYTAB_NAME_LEN] = "";
    krb5_kt_get_name(keytab->library, keytab->copy, name, sizeof name);
    return open_in_memory(library, name);
}
