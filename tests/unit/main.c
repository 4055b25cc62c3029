/* The entry point of every unit test program. */
#include "test.h"

#include <openssl/crypto.h>

typedef struct {
    const char *path;
    GTestFunc body;
} Test;

static GArray *tests;

void test_register(const char *path, GTestFunc body)
{
    if (tests == NULL) {
        tests = g_array_new(FALSE, FALSE, sizeof(Test));
    }
    g_array_append_vals(tests, &(Test){path, body}, 1);
}

int main(int argc, char **argv)
{
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL); /* as the program does */
    g_test_init(&argc, &argv, NULL);
    for (guint i = 0; i < tests->len; i++) {
        const Test *test = &g_array_index(tests, Test, i);
        g_test_add_func(test->path, test->body);
    }
    return g_test_run();
}
