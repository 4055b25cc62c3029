/* The ResourceManagers of a cluster with high availability: their ids, and each one's addresses. */
#pragma once

#include "conf/reader.h"
#include "conf/settings.h"

enum {
    MANAGERS_MAX = 16,
    MANAGER_ADDRESS_COUNT = 6,
};

typedef struct {
    const char *id;
    HostPort addresses[MANAGER_ADDRESS_COUNT];
} Manager;

typedef struct {
    size_t count; /* 0 without high availability */
    const Manager *each;
} Managers;

/* `table` has every Setting. An address that `roles` need and that is not set is an error. */
Managers managers_read(const Reader *reader, const Reading *table, Role roles);

/* `address` is one of the SETTING_RM_*_ADDRESS. */
HostPort manager_address(const Manager *manager, Setting address);

/* Adds a copy of each name that managers_read() looks for. */
void managers_list_names(const Managers *managers, GPtrArray *names);
