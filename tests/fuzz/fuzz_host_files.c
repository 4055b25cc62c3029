/* Any bytes, as a host list in either format or as a rack table, are read or refused by name. */
#include "fuzz.h"
#include "os/log.h"
#include "rm/host_list.h"
#include "rm/rack_table.h"

static void read_as_host_list(const char *path, const GString *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HostList) list = host_list_parse(path, text, &error);
    if (list == NULL) {
        g_assert_true(g_str_has_prefix(error->message, path));
    } else {
        g_assert_null(error);
        g_assert_null(host_list_find(list, "", "two words"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    log_set_level(LOG_LEVEL_ERROR);
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    read_as_host_list("hosts", text);
    read_as_host_list("hosts.xml", text);

    g_autoptr(GError) error = NULL;
    g_autoptr(RackTable) table = rack_table_parse("racks", text, &error);
    g_assert_true((table == NULL) == (error != NULL));
    const char *rack = table != NULL ? rack_table_find(table, "a", "10.0.0.1") : NULL;
    g_assert_true(rack == NULL || rack[0] != '\0');
    return 0;
}
