/* The shim's record, which reads only as it is written; and a process's line in /proc. */
#include "fuzz.h"
#include "shim/processes.h"
#include "shim/protocol.h"

#include <glib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ShimRecord record;
    if (shim_record_parse((const char *)data, size, &record)) {
        char text[SHIM_RECORD_SIZE];
        shim_record_format(record, text);
        g_assert_cmpmem(text, sizeof text, data, size);
    }
    g_autofree char *stat = g_strndup((const char *)data, size);
    Process process;
    if (process_parse(stat, &process)) {
        g_assert_nonnull(strstr(stat, process.name));
    }
    return 0;
}
