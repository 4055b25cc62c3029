/* A credentials file that can be read is written as one that reads the same. */
#include "auth/credentials.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const Pb__Credentials *credentials = credentials_decode(arena, blob_of(data, size), &error);
    g_assert((credentials == NULL) == (error != NULL));
    if (credentials != NULL) {
        Blob once = credentials_encode(arena, credentials);
        Blob twice = credentials_encode(arena, credentials_decode(arena, once, NULL));
        g_assert_cmpmem(once.data, once.len, twice.data, twice.len);
    }
    return 0;
}
