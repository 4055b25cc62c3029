/* The plan as a whole, and the settings that are not a queue's. */
#include "queueconf/capacity/capacity.h"

#include "queueconf/capacity/preemption.h"
#include "queueconf/capacity/rules.h"
#include "queueconf/capacity/shares.h"
#include "queueconf/capacity/strays.h"
#include "queueconf/capacity/surprises.h"
#include "queueconf/capacity/templates.h"
#include "queueconf/labels.h"

#include <string.h>

static int32_t count_of(const Conf *conf, Setting setting)
{
    return (int32_t)MAX(conf_int(conf, setting), 0);
}

/* Hadoop needs its default caps to spread work. Weft does not, so only a chosen cap counts. */
static int32_t read_budget(const Conf *conf, Setting setting)
{
    int64_t cap = MAX(conf_int(conf, setting), 1);
    bool is_default = cap == g_ascii_strtoll(setting_row(setting)->default_text, NULL, 10);
    return is_default && !conf_bool(conf, SETTING_HADOOP_PACING) ? NO_LIMIT : (int32_t)cap;
}

static void read_budgets(const Conf *conf, QueuePlan *plan)
{
    if (!conf_bool(conf, SETTING_MULTIPLE_ASSIGNMENTS)) {
        plan->heartbeat_budget = 1;
        plan->heartbeat_budget_setting = setting_name(SETTING_MULTIPLE_ASSIGNMENTS);
    } else {
        bool unlimited = conf_int(conf, SETTING_MAX_ASSIGNMENTS) == -1;
        plan->heartbeat_budget = unlimited ? NO_LIMIT : read_budget(conf, SETTING_MAX_ASSIGNMENTS);
        plan->heartbeat_budget_setting = setting_name(SETTING_MAX_ASSIGNMENTS);
    }
    plan->off_switch_budget = read_budget(conf, SETTING_MAX_OFF_SWITCH_ASSIGNMENTS);
    plan->off_switch_budget_setting = setting_name(SETTING_MAX_OFF_SWITCH_ASSIGNMENTS);
}

static void read_cluster_settings(const Conf *conf, QueuePlan *plan)
{
    int32_t apps_per_queue = count_of(conf, SETTING_MAX_APPS_PER_QUEUE);
    plan->counts_every_type = counts_every_type(conf);
    plan->legacy_mode = conf_bool(conf, SETTING_LEGACY_QUEUE_MODE);
    plan->max_apps = count_of(conf, SETTING_MAX_APPS);
    plan->apps_to_divide =
        apps_per_queue > 0 ? MIN(apps_per_queue, plan->max_apps) : plan->max_apps;
    plan->user_parallel_apps = count_of(conf, SETTING_USER_PARALLEL_APPS);
    plan->node_locality_delay = count_of(conf, SETTING_NODE_LOCALITY_DELAY);
    plan->rack_locality_additional_delay =
        (int32_t)MAX(conf_int(conf, SETTING_RACK_LOCALITY_DELAY), -1);
    plan->rack_locality_full_reset = conf_bool(conf, SETTING_RACK_LOCALITY_RESET);
    read_budgets(conf, plan);
}

static void note_user_limit(const Pass *pass, const Property *property, QueuePlan *plan)
{
    const char *user = name_between(property->name, CAPACITY_PREFIX "user.", ".max-parallel-apps",
                                    pass->reader.arena);
    if (user == NULL) {
        return;
    }
    pass_use(pass, property);
    Reading reading =
        reader_parse(&pass->reader, setting_row(SETTING_USER_PARALLEL_APPS), property);
    if (reading.property != NULL) {
        g_hash_table_insert(plan->parallel_apps_by_user, g_strdup(user),
                            GINT_TO_POINTER(MAX(reading.value.integer, 0)));
    }
}

/* A refresh may stop a queue and remove it at once, so this counts for an unlisted queue too. */
static void note_stopped_path(const Pass *pass, const Property *property, QueuePlan *plan)
{
    const char *path = name_between(property->name, CAPACITY_PREFIX, ".state", pass->reader.arena);
    g_autofree char *state =
        path != NULL ? properties_expand(pass->reader.properties, property->text, NULL) : NULL;
    if (state != NULL && g_ascii_strcasecmp(g_strstrip(state), "STOPPED") == 0) {
        g_hash_table_add(plan->stopped_paths, g_strdup(path));
    }
}

static void read_plan(Source *source, Findings *findings, QueuePlan *plan)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    const Pass pass = {source, {source->properties, scratch, findings}, used};
    read_cluster_settings(source->conf, plan);
    plan->preemption = preemption_read_plan(&pass);
    g_autoptr(GPtrArray) all = properties_list(source->properties);
    for (guint i = 0; i < all->len; i++) {
        note_user_limit(&pass, all->pdata[i], plan);
        note_stopped_path(&pass, all->pdata[i], plan);
    }
    g_auto(Tree) tree = tree_read(&pass);
    plan->root = tree.root;
    rules_read(source, &pass.reader, &tree);
    strays_report(&pass, &tree);
    if (findings_error_count(findings) == 0) {
        surprises_report(&pass, plan);
    }
}

/* Hadoop refuses to start so. */
static void check_gpus_count(const Conf *conf, Findings *findings)
{
    if (resource_types_find(conf_resource_types(conf), GPU_RESOURCE) >= 0 &&
        !counts_every_type(conf)) {
        conf_report(conf, SETTING_CALCULATOR, findings, FINDING_WARNING,
                    "no container gets a GPU unless this is the DominantResourceCalculator");
    }
}

QueuePlan *capacity_plan_read(Conf *conf, Findings *findings)
{
    QueuePlan *plan = queue_plan_new();
    label_settings_read(conf, findings, &plan->labels);
    plan->source = source_new(conf, &plan->labels, findings);
    plan->free_source = (GDestroyNotify)source_free;
    plan->derive = templates_derive;
    read_plan(plan->source, findings, plan);
    check_gpus_count(conf, findings);
    return plan;
}
