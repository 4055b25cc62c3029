/* The table of each queue's settings, whose rows are in settings.def. */
#pragma once

#include "conf/settings.h"
#include "queueconf/written.h"

typedef enum {
#define SETTING(id, ...) QUEUE_SETTING_##id,
#include "queueconf/capacity/settings.def"
#undef SETTING
    QUEUE_SETTING_COUNT,
} QueueSetting;

extern const SettingRow QUEUE_SETTINGS[QUEUE_SETTING_COUNT];

/* What can stand between a queue's path and a row's name. */
#define LABEL_INFIX "accessible-node-labels." /* and then "LABEL." */
#define MANAGED_TEMPLATE "leaf-queue-template."
#define FLEXIBLE_TEMPLATE "auto-queue-creation-v2.template."
#define FLEXIBLE_LEAF_TEMPLATE "auto-queue-creation-v2.leaf-template."
#define FLEXIBLE_PARENT_TEMPLATE "auto-queue-creation-v2.parent-template."

extern const char *const TEMPLATE_INFIXES[TEMPLATE_COUNT];
