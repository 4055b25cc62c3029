/* Any text is an access control list, and it admits no one whom it does not mention. */
#include "auth/acl.h"
#include "fuzz.h"

#include <glib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *acl = g_strndup((const char *)data, size);
    if (acl_allows(acl, (AclSubject){"u", (const char *[]){"g", NULL}, "p"})) {
        g_assert_nonnull(strpbrk(acl, "ugp*"));
    }
    return 0;
}
