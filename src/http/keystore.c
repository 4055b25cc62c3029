#include "http/keystore.h"

#include "conf/file.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PKCS12, PKCS12_free)

void keystore_free(Keystore *store)
{
    EVP_PKEY_free(store->key);
    sk_X509_pop_free(store->certificates, X509_free);
    g_free(store);
}

/* JKS, or its sibling JCEKS. */
static bool is_javas_own(const char *bytes, size_t size)
{
    return size >= 4 &&
           (memcmp(bytes, "\xfe\xed\xfe\xed", 4) == 0 || memcmp(bytes, "\xce\xce\xce\xce", 4) == 0);
}

/* Java before 8u301 encrypts certificates with RC2, which OpenSSL keeps apart. */
static bool open_old_pkcs12(Keystore *store, PKCS12 *file, const char *password, X509 **own)
{
    OSSL_PROVIDER *legacy = OSSL_PROVIDER_try_load(NULL, "legacy", true);
    if (legacy == NULL) {
        return false;
    }
    bool is_open = PKCS12_parse(file, password, &store->key, own, &store->certificates);
    OSSL_PROVIDER_unload(legacy);
    return is_open;
}

static bool read_pkcs12(Keystore *store, PKCS12 *file, const char *password, GError **error)
{
    X509 *own = NULL;
    if (!PKCS12_parse(file, password, &store->key, &own, &store->certificates) &&
        !open_old_pkcs12(store, file, password, &own)) {
        return fail(error, ERROR_CONFIG, "the password is wrong, or the file is damaged");
    }
    if (own != NULL) {
        sk_X509_unshift(store->certificates, own);
    }
    return true;
}

static bool read_pem(Keystore *store, const char *bytes, size_t size, const char *password,
                     GError **error)
{
    g_autoptr(BIO) certificates = BIO_new_mem_buf(bytes, (int)size);
    for (X509 *each; (each = PEM_read_bio_X509_AUX(certificates, NULL, NULL, (char *)""));) {
        sk_X509_push(store->certificates, each);
    }
    if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
        return fail(error, ERROR_CONFIG, "certificate %d is damaged",
                    sk_X509_num(store->certificates) + 1);
    }
    if (g_strstr_len(bytes, (gssize)size, "PRIVATE KEY-----") == NULL) {
        return true;
    }
    g_autoptr(BIO) key = BIO_new_mem_buf(bytes, (int)size);
    store->key = PEM_read_bio_PrivateKey(key, NULL, NULL, (char *)password);
    return store->key != NULL ||
           fail(error, ERROR_CONFIG, "the key's password is wrong, or the key is damaged");
}

static bool decode(Keystore *store, const char *bytes, size_t size, const char *password,
                   const char *key_password, GError **error)
{
    const uint8_t *cursor = (const uint8_t *)bytes;
    g_autoptr(PKCS12) file = d2i_PKCS12(NULL, &cursor, (long)size);
    ERR_clear_error();
    bool is_read = file != NULL ? read_pkcs12(store, file, password, error)
                                : read_pem(store, bytes, size, key_password, error);
    ERR_clear_error();
    return is_read && (sk_X509_num(store->certificates) > 0 ||
                       fail(error, ERROR_CONFIG, "it has no certificate, as PKCS#12 or as PEM"));
}

Keystore *keystore_read(const char *path, const char *password, const char *key_password,
                        GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) file = file_read_whole(path, KEYSTORE_MAX_BYTES, &cause);
    if (file == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "%s: %s", path, cause->message);
        return NULL;
    }
    if (is_javas_own(file->str, file->len)) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG,
                    "%s is in Java's own format, which Weft does not read. Convert it to one that "
                    "Hadoop reads too: keytool -importkeystore -srckeystore %s -destkeystore "
                    "%s.p12 -deststoretype pkcs12",
                    path, path, path);
        return NULL;
    }
    g_autoptr(Keystore) store = g_new0(Keystore, 1);
    store->certificates = sk_X509_new_null();
    bool is_read = decode(store, file->str, file->len, password, key_password, error);
    OPENSSL_cleanse(file->str, file->len);
    if (!is_read) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&store);
}
