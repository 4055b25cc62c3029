#include "conf/managers.h"

#include <string.h>

static const struct {
    Setting setting;
    Role needed_by;
} ADDRESSES[MANAGER_ADDRESS_COUNT] = {
    {SETTING_RM_ADDRESS, ROLE_RESOURCEMANAGER | ROLE_COMMAND},
    {SETTING_RM_SCHEDULER_ADDRESS, ROLE_RESOURCEMANAGER},
    {SETTING_RM_TRACKER_ADDRESS, ROLE_DAEMONS},
    {SETTING_RM_ADMIN_ADDRESS, ROLE_RESOURCEMANAGER},
    {SETTING_RM_WEBAPP_ADDRESS, ROLE_RESOURCEMANAGER},
    {SETTING_RM_WEBAPP_HTTPS_ADDRESS, ROLE_RESOURCEMANAGER},
};

static bool is_needed(size_t index, const Reading *table, Role roles)
{
    bool is_https = g_str_equal(table[SETTING_HTTP_POLICY].value.text, "HTTPS_ONLY");
    Setting unused = is_https ? SETTING_RM_WEBAPP_ADDRESS : SETTING_RM_WEBAPP_HTTPS_ADDRESS;
    return ADDRESSES[index].needed_by & roles && ADDRESSES[index].setting != unused;
}

static char *name_for(Setting setting, const char *id)
{
    return g_strconcat(setting_name(setting), ".", id, NULL);
}

static Reading read_for(const Reader *reader, Setting setting, const char *id)
{
    g_autofree char *name = name_for(setting, id);
    return reader_read(reader, setting_row(setting), name);
}

static Manager read_manager(const Reader *reader, const Reading *table, const char *id, Role roles)
{
    Reading host = read_for(reader, SETTING_RM_HOSTNAME, id);
    Manager manager = {.id = id};
    const char *missing = NULL;
    for (size_t i = 0; i < MANAGER_ADDRESS_COUNT; i++) {
        Reading address = read_for(reader, ADDRESSES[i].setting, id);
        manager.addresses[i] = *address.value.address;
        if (address.property != NULL) {
            continue;
        }
        char *own_host = manager.addresses[i].host;
        if (host.property != NULL) {
            g_strlcpy(own_host, host.value.text, sizeof manager.addresses[i].host);
        } else if (is_needed(i, table, roles)) {
            missing = missing != NULL ? missing : setting_name(ADDRESSES[i].setting);
        } else if (i > 0) { /* the default would be the same host for every id */
            g_strlcpy(own_host, manager.addresses[0].host, sizeof manager.addresses[i].host);
        }
    }
    if (missing != NULL) {
        reader_report(reader, FINDING_ERROR, table[SETTING_HA_IDS].property,
                      "set %s.%.200s or %s.%.200s", setting_name(SETTING_RM_HOSTNAME), id, missing,
                      id);
    }
    return manager;
}

static bool check_ids(const Reader *reader, const Reading *table, size_t count, Role roles)
{
    const Reading *ids = &table[SETTING_HA_IDS];
    size_t fewest = roles & ROLE_RESOURCEMANAGER ? 2 : 1;
    if (count < fewest || count > MANAGERS_MAX) {
        reader_report(reader, FINDING_ERROR, table[SETTING_HA_ENABLED].property,
                      "needs from 2 to %d ids in %s, which has %zu", MANAGERS_MAX,
                      setting_name(SETTING_HA_IDS), count);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (g_strv_contains(ids->value.list + i + 1, ids->value.list[i])) {
            reader_report(reader, FINDING_ERROR, ids->property, "\"%.200s\" is there twice",
                          ids->value.list[i]);
            return false;
        }
    }
    return true;
}

/* What only a ResourceManager needs. */
static void check_own_settings(const Reader *reader, const Reading *table)
{
    const Reading *id = &table[SETTING_HA_ID];
    if (*id->value.text != '\0' &&
        !g_strv_contains(table[SETTING_HA_IDS].value.list, id->value.text)) {
        reader_report(reader, FINDING_ERROR, id->property, "\"%.200s\" is not in %s",
                      id->value.text, setting_name(SETTING_HA_IDS));
    }
    if (table[SETTING_HA_AUTOMATIC].value.flag &&
        *table[SETTING_RM_CLUSTER_ID].value.text == '\0') {
        reader_report(reader, FINDING_ERROR, table[SETTING_HA_ENABLED].property,
                      "automatic failover needs %s", setting_name(SETTING_RM_CLUSTER_ID));
    }
}

Managers managers_read(const Reader *reader, const Reading *table, Role roles)
{
    const char *const *ids = table[SETTING_HA_IDS].value.list;
    size_t count = g_strv_length((char **)ids);
    if (!table[SETTING_HA_ENABLED].value.flag || !check_ids(reader, table, count, roles)) {
        return (Managers){0};
    }
    if (roles & ROLE_RESOURCEMANAGER) {
        check_own_settings(reader, table);
    }
    Manager *each = arena_array(reader->arena, Manager, count);
    for (size_t i = 0; i < count; i++) {
        each[i] = read_manager(reader, table, ids[i], roles);
    }
    return (Managers){count, each};
}

HostPort manager_address(const Manager *manager, Setting address)
{
    size_t i = 0;
    while (ADDRESSES[i].setting != address) {
        i++;
        g_assert(i < MANAGER_ADDRESS_COUNT);
    }
    return manager->addresses[i];
}

void managers_list_names(const Managers *managers, GPtrArray *names)
{
    for (size_t each = 0; each < managers->count; each++) {
        const char *id = managers->each[each].id;
        g_ptr_array_add(names, name_for(SETTING_RM_HOSTNAME, id));
        for (size_t i = 0; i < MANAGER_ADDRESS_COUNT; i++) {
            g_ptr_array_add(names, name_for(ADDRESSES[i].setting, id));
        }
    }
}
