/* The file of Hadoop's TableMapping: on each line a host's name or address, and its rack. */
#pragma once

#include "core/error.h"

typedef struct RackTable RackTable;

/* As in Hadoop, a line of another form is skipped with a warning. Fails as list_file_parse(). */
RackTable *rack_table_parse(const char *path, const GString *text, GError **error);

void rack_table_free(RackTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RackTable, rack_table_free)

/* The rack of a host's address, else that of its name in any letter case, else NULL. */
const char *rack_table_find(const RackTable *table, const char *host, const char *ip);
