/* Any bytes, as a file of the Scheduler Load Simulator, are read, or refused with their line. */
#include "fuzz.h"
#include "sim/sls.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Conf *conf;
    if (conf == NULL) {
        conf = conf_from_pairs((const char *[]){"yarn.resource-types", "gpu", NULL},
                               ROLE_RESOURCEMANAGER, NULL);
    }
    g_autoptr(Workload) workload = workload_new();
    g_autoptr(SlsReader) reader = sls_reader_new(workload, conf);
    g_autoptr(GError) error = NULL;
    if (sls_read(reader, "trace", (const char *)data, size, &error)) {
        g_assert_null(error);
        bool is_whole = sls_finish(reader, &error);
        g_assert_true(is_whole == (error == NULL));
    } else {
        g_assert_true(g_str_has_prefix(error->message, "trace:"));
        g_assert_true(g_ascii_isdigit(error->message[sizeof "trace:" - 1]));
    }
    return 0;
}
