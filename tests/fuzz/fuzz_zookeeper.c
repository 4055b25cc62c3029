/* ZooKeeper's address, access lists and credentials: each is read, or refused with a cause. */
#include "fuzz.h"
#include "zk/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;

    g_autoptr(GArray) servers = g_array_new(false, false, sizeof(HostPort));
    g_autofree char *chroot = NULL;
    bool is_read = zk_address_parse(text, servers, &chroot, &error);
    g_assert_true(is_read ? servers->len > 0 && !g_str_has_suffix(chroot, "/") : error != NULL);
    g_clear_error(&error);

    g_autoptr(GArray) acl = zk_identities_new();
    is_read = zk_acl_parse(text, acl, &error);
    g_assert_true(is_read ? acl->len > 0 : error != NULL);
    g_clear_error(&error);

    g_autoptr(GArray) credentials = zk_identities_new();
    is_read = zk_credentials_parse(text, credentials, &error);
    g_assert_true(is_read == (error == NULL));
    return 0;
}
