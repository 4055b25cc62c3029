/* The plan as a whole, and the settings that are not a queue's. */
#include "queueconf/fair/fair.h"

#include "conf/resources.h"
#include "queueconf/fair/queues.h"
#include "queueconf/labels.h"

#include <math.h>

/* Hadoop needs its default caps to spread work. Weft does not, so only max.assign counts. */
static void read_budget(const Conf *conf, QueuePlan *plan)
{
    bool paced = conf_bool(conf, SETTING_HADOOP_PACING);
    Setting setting = SETTING_FAIR_MAX_ASSIGN;
    if (!conf_bool(conf, SETTING_FAIR_ASSIGN_MULTIPLE)) {
        setting = SETTING_FAIR_ASSIGN_MULTIPLE;
        plan->heartbeat_budget = paced ? 1 : NO_LIMIT;
    } else if (conf_bool(conf, SETTING_FAIR_DYNAMIC_MAX_ASSIGN)) {
        setting = SETTING_FAIR_DYNAMIC_MAX_ASSIGN;
        plan->budget_is_half_room = paced;
    } else if (conf_int(conf, setting) > 0) {
        plan->heartbeat_budget = (int32_t)conf_int(conf, setting);
    }
    plan->heartbeat_budget_setting = plan->off_switch_budget_setting = setting_name(setting);
}

/* Every node beats once in an interval, so a fraction of the nodes is that fraction of it. */
static int64_t threshold_ms(const Conf *conf, Setting setting)
{
    double fraction = fmin(conf_real(conf, setting), 1);
    return fraction < 0
               ? -1
               : (int64_t)(fraction * (double)conf_int(conf, SETTING_HEARTBEAT_INTERVAL_MS));
}

static void read_delays(const Conf *conf, FairPlan *fair)
{
    bool by_time = conf_bool(conf, SETTING_FAIR_CONTINUOUS);
    int64_t node_ms = by_time ? conf_int(conf, SETTING_FAIR_NODE_DELAY_MS)
                              : threshold_ms(conf, SETTING_FAIR_NODE_THRESHOLD);
    int64_t rack_ms = by_time ? conf_int(conf, SETTING_FAIR_RACK_DELAY_MS)
                              : threshold_ms(conf, SETTING_FAIR_RACK_THRESHOLD);
    if (node_ms >= 0 && rack_ms >= 0) {
        fair->node_delay_ms = node_ms;
        fair->rack_delay_ms = rack_ms;
    }
    fair->delay_setting =
        setting_name(by_time ? SETTING_FAIR_NODE_DELAY_MS : SETTING_FAIR_NODE_THRESHOLD);
}

/* A type's own setting replaces *increment. */
static void read_increment(const Reader *reader, const ResourceType *type, int64_t *increment)
{
    const SettingRow *row = &RESOURCE_SETTINGS[RESOURCE_SETTING_INCREMENT];
    g_autofree char *name = g_strconcat(RESOURCE_TYPE_PREFIX, type->name, ".", row->name, NULL);
    Reading reading = reader_read(reader, row, name);
    bool must_round = *increment > 0;
    g_autoptr(GError) error = NULL;
    if (*reading.value.text != '\0' &&
        !value_parse_amount(reading.value.text, type->unit, type->unit, increment, &error)) {
        reader_report(reader, FINDING_ERROR, reading.property, "%s", error->message);
    } else if (must_round && *increment == 0) {
        reader_report(reader, FINDING_ERROR, reading.property, "must be at least 1");
    }
    *increment = MIN(*increment, RESOURCE_MAX_AMOUNT);
}

static Resource read_increments(const Conf *conf, Findings *findings)
{
    g_autoptr(Arena) arena = arena_new();
    const Reader reader = {conf_scheduler_properties(conf), arena, findings};
    const ResourceTypes *types = conf_resource_types(conf);
    Resource increment = resource_of(conf_int(conf, SETTING_FAIR_INCREMENT_MB),
                                     conf_int(conf, SETTING_FAIR_INCREMENT_VCORES));
    for (int place = 0; place < types->count; place++) {
        read_increment(&reader, &types->type[place], &increment.amount[place]);
    }
    return increment;
}

/* Each of these does nothing without another setting, in Hadoop too. */
static void warn_of_idle_settings(const Conf *conf, Findings *findings)
{
    const Reader reader = {.properties = conf_scheduler_properties(conf), .findings = findings};
    if (conf_int(conf, SETTING_FAIR_MAX_ASSIGN) > 0 &&
        (!conf_bool(conf, SETTING_FAIR_ASSIGN_MULTIPLE) ||
         conf_bool(conf, SETTING_FAIR_DYNAMIC_MAX_ASSIGN))) {
        reader_report(&reader, FINDING_WARNING, conf_property(conf, SETTING_FAIR_MAX_ASSIGN),
                      "ignored, unless assignmultiple is true and dynamic.max.assign is false");
    }
    const Setting thresholds[] = {SETTING_FAIR_NODE_THRESHOLD, SETTING_FAIR_RACK_THRESHOLD};
    for (int i = 0; i < 2; i++) {
        if (conf_real(conf, thresholds[i]) > 0 && conf_real(conf, thresholds[1 - i]) < 0) {
            reader_report(&reader, FINDING_WARNING, conf_property(conf, thresholds[i]),
                          "ignored, unless %s is 0 or more", setting_name(thresholds[1 - i]));
        }
    }
}

QueuePlan *fair_plan_read(Conf *conf, Findings *findings)
{
    Allocations *allocations = allocations_read(conf, findings);
    QueuePlan *plan = queue_plan_new();
    label_settings_read(conf, findings, &plan->labels);
    allocations->label_plan = &plan->labels;
    plan->policy = POLICY_FAIR;
    plan->counts_every_type = true;
    plan->source = allocations;
    plan->free_source = (GDestroyNotify)allocations_free;
    plan->derive = fair_queues_derive;
    plan->root = fair_queues_build(allocations, findings);
    plan->user_parallel_apps =
        (int32_t)MAX(allocations->defaults[ELEMENT_DEFAULT_USER_APPS].value.integer, 0);
    g_hash_table_unref(plan->parallel_apps_by_user);
    plan->parallel_apps_by_user = g_hash_table_ref(allocations->user_apps);
    plan->fair = (FairPlan){
        .increment = read_increments(conf, findings),
        .size_based_weight = conf_bool(conf, SETTING_FAIR_SIZE_BASED_WEIGHT),
        .reservable_nodes = CLAMP(conf_real(conf, SETTING_FAIR_RESERVABLE_NODES), 0, 1),
        .reservation_threshold = fmax(conf_real(conf, SETTING_FAIR_RESERVATION_THRESHOLD), 0),
    };
    plan->preemption = (PreemptionPlan){
        .enabled = conf_bool(conf, SETTING_FAIR_PREEMPTION),
        .interval_ms = conf_int(conf, SETTING_FAIR_UPDATE_INTERVAL_MS),
        .grace_ms = conf_int(conf, SETTING_FAIR_PREEMPTION_GRACE_MS),
        .utilization_threshold = conf_real(conf, SETTING_FAIR_PREEMPTION_THRESHOLD),
    };
    read_delays(conf, &plan->fair);
    read_budget(conf, plan);
    warn_of_idle_settings(conf, findings);
    return plan;
}
