#include "rm/rack_table.h"

#include "core/hash.h"
#include "os/log.h"
#include "rm/list_file.h"

struct RackTable {
    GHashTable *racks; /* by host, in lower case */
};

static void add_line(const ListLine *line, void *data)
{
    RackTable *table = data;
    const char *const *words = line->words;
    if (words[1] == NULL || words[2] != NULL || !list_file_is_host(words[0])) {
        log_warn("%s:%d: the line is skipped, since it is not a host, a space and a rack",
                 line->path, line->number);
        return;
    }
    g_hash_table_insert(table->racks, g_ascii_strdown(words[0], -1), g_strdup(words[1]));
}

RackTable *rack_table_parse(const char *path, const GString *text, GError **error)
{
    g_autoptr(RackTable) table = g_new(RackTable, 1);
    table->racks = string_table_new(g_free, g_free);
    return list_file_parse(path, text, add_line, table, error) ? g_steal_pointer(&table) : NULL;
}

void rack_table_free(RackTable *table)
{
    if (table != NULL) {
        g_hash_table_unref(table->racks);
        g_free(table);
    }
}

const char *rack_table_find(const RackTable *table, const char *host, const char *ip)
{
    g_autofree char *name = g_ascii_strdown(host, -1);
    const char *rack = g_hash_table_lookup(table->racks, ip);
    return rack != NULL ? rack : g_hash_table_lookup(table->racks, name);
}
