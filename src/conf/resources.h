/* The resource types of a configuration, with the limits of a container and the size of a node. */
#pragma once

#include "conf/reader.h"
#include "conf/settings.h"
#include "core/resource_types.h"

#define RESOURCE_TYPE_PREFIX "yarn.resource-types."
#define NODE_RESOURCE_PREFIX "yarn.nodemanager.resource-type."

typedef enum {
    RESOURCE_SETTING_UNITS,
    RESOURCE_SETTING_TYPE,
    RESOURCE_SETTING_MINIMUM,
    RESOURCE_SETTING_MAXIMUM,
    RESOURCE_SETTING_INCREMENT,
    RESOURCE_SETTING_COUNT,
} ResourceSetting;

/* The settings of each type, which are called RESOURCE_TYPE_PREFIX "TYPE." and the row's name. */
extern const SettingRow RESOURCE_SETTINGS[RESOURCE_SETTING_COUNT];

typedef struct {
    ResourceTypes types;
    Resource minimum;
    Resource maximum;
    Resource node;
    bool allows_zero; /* as the smallest container's memory or vcores */
} Resources;

/* `table` has the readings of the settings table, by Setting. */
Resources resources_read(const Reader *reader, const Reading *table, Role roles);
