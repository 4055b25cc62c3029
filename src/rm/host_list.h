/*
 * An include or exclude file: host names or IP addresses, in any letter case. A file whose name
 * ends in .xml has <host> elements, each with a <name>, which may list several, and perhaps a
 * <timeout> in seconds for graceful decommissioning.
 */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct HostList HostList;

typedef struct {
    bool has_timeout;
    int32_t timeout_seconds; /* negative for no limit */
} HostEntry;

HostList *host_list_new_empty(void);

/* An empty `path` gives an empty list. It blocks, and fails as list_file_read() does too. */
HostList *host_list_load(const char *path, GError **error);

/* `path` chooses the format, and names the file in an error, which is ERROR_CONFIG. */
HostList *host_list_parse(const char *path, const GString *text, GError **error);

void host_list_free(HostList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostList, host_list_free)

bool host_list_is_empty(const HostList *list);

/* The entry for a host's name, else that for its address, else NULL. */
const HostEntry *host_list_find(const HostList *list, const char *host, const char *ip);
