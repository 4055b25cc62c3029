#include "sched/chaos_queues.h"

#include <string.h>

static void set(GString *words, const char *path, const char *name, const char *value)
{
    g_string_append_printf(words, "%s.%s=%s ", path, name, value);
}

static void add_limits(Chaos *chaos, GString *words, const char *path, bool is_leaf)
{
    static const char *const MAXIMA[] = {"", "", "100", "80", "50", "20", "0"};
    static const char *const PARALLEL[] = {"", "", "", "", "1", "3"};
    static const char *const FACTORS[] = {"", "-1", "0.5", "2", "100"};
    static const char *const USER_PERCENTS[] = {"", "", "1", "25", "50"};
    static const char *const MASTER_PARTS[] = {"", "0", "0.3", "0.5", "1", "1"};
    static const char *const WEIGHTS[] = {"", "", "", "0", "0.5"};
    set(words, path, "maximum-capacity", chaos_pick(chaos, MAXIMA));
    set(words, path, "max-parallel-apps", chaos_pick(chaos, PARALLEL));
    if (chaos->preempts) {
        static const char *const SWITCHES[] = {"", "", "", "", "true", "false"};
        set(words, path, "disable_preemption", chaos_pick(chaos, SWITCHES));
        set(words, path, "intra-queue-preemption.disable_preemption", chaos_pick(chaos, SWITCHES));
    }
    if (is_leaf) {
        set(words, path, "user-limit-factor", chaos_pick(chaos, FACTORS));
        set(words, path, "minimum-user-limit-percent", chaos_pick(chaos, USER_PERCENTS));
        set(words, path, "maximum-am-resource-percent", chaos_pick(chaos, MASTER_PARTS));
        set(words, path, "user-settings.u1.weight", chaos_pick(chaos, WEIGHTS));
    }
}

static void add_label_shares(Chaos *chaos, GString *words, const char *path)
{
    static const char *const MAXIMA[] = {"", "", "50"};
    for (const char *label = "xyztm"; *label != '\0'; label++) {
        g_autofree char *prefix = g_strdup_printf("%s.accessible-node-labels.%c", path, *label);
        g_string_append_printf(words, "%s.capacity=%dw ", prefix, chaos_below(chaos, 4));
        set(words, prefix, "maximum-capacity", chaos_pick(chaos, MAXIMA));
    }
}

static void add_children(Chaos *chaos, GString *words, const char *path, int depth)
{
    static const char *const NAMES[] = {"a", "a,b", "a,b,c"};
    static const char *const ORDERS[] = {"fifo", "fair"};
    int count = 1 + chaos_below(chaos, 3);
    set(words, path, "queues", NAMES[count - 1]);
    set(words, path, "ordering-policy", chaos_below(chaos, 3) == 0 ? "priority-utilization" : "");
    set(words, path, "auto-queue-creation-v2.enabled", "true");
    for (int i = 0; i < count; i++) {
        g_autofree char *child = g_strdup_printf("%s.%c", path, 'a' + i);
        bool is_leaf = depth == 3 || chaos_below(chaos, 3) > 0;
        g_string_append_printf(words, "%s.capacity=%dw %s.priority=%d ", child,
                               1 + chaos_below(chaos, 5), child, chaos_below(chaos, 2));
        add_limits(chaos, words, child, is_leaf);
        if (chaos->has_labels) {
            set(words, child, "accessible-node-labels",
                depth == 1 ? chaos_pick(chaos, CHAOS_ACCESS) : "");
            add_label_shares(chaos, words, child);
        }
        if (is_leaf) {
            set(words, child, "ordering-policy", chaos_pick(chaos, ORDERS));
        } else {
            add_children(chaos, words, child, depth + 1);
        }
    }
}

static void add_tree(Chaos *chaos, GString *words)
{
    add_children(chaos, words, "root", 1);
}

static void add_preemption(Chaos *chaos, GString *words)
{
    static const char *const EXTRAS[] = {
        "preemption.total_preemption_per_round=1 preemption.natural_termination_factor=1",
        "preemption.max_ignored_over_capacity=0",
        "preemption.conservative-drf=true",
        "preemption.select_based_on_reserved_containers=true",
        ("preemption.preemption-to-balance-queue-after-satisfied.enabled=true "
         "preemption.preemption-to-balance-queue-after-satisfied.max-wait-before-kill=1500"),
        "preemption.intra-queue-preemption.enabled=true",
        "preemption.intra-queue-preemption.preemption-order-policy=priority_first",
        ("ordering-policy.priority-utilization.underutilized-preemption.enabled=true "
         "ordering-policy.priority-utilization.underutilized-preemption."
         "reserved-container-delay-ms=500"),
    };
    g_string_append_printf(words,
                           "yarn.resourcemanager.scheduler.monitor.enable=true "
                           "preemption.monitoring_interval=400 preemption.max_wait_before_kill=%d ",
                           CHAOS_GRACE_MS);
    for (size_t i = 0; i < G_N_ELEMENTS(EXTRAS); i++) {
        if (chaos_below(chaos, 2) == 0) {
            g_string_append_printf(words, "%s ", EXTRAS[i]);
        }
    }
}

static void add_settings(Chaos *chaos, GString *words)
{
    static const char *const EXTRAS[] = {
        "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
        "legacy-queue-mode.enabled=false",
        "per-node-heartbeat.maximum-container-assignments=3",
        "user.u2.max-parallel-apps=2",
        "yarn.scheduler.minimum-allocation-mb=512",
    };
    g_string_append(words, "node-locality-delay=2 auto-queue-creation-v2.queue-expiration-time=3 ");
    for (size_t i = 0; i < G_N_ELEMENTS(EXTRAS); i++) {
        if (chaos_below(chaos, i == 0 ? 2 : 4) == 0) {
            g_string_append_printf(words, "%s ", EXTRAS[i]);
        }
    }
    if (chaos->preempts) {
        add_preemption(chaos, words);
    }
    add_tree(chaos, words);
}

static void add_changes(Chaos *chaos, GString *words, const QueueSpec *queue)
{
    static const char *const WEIGHTS[] = {"0w", "0.001w", "1w", "3w", "7w", "10000w"};
    set(words, queue->path, "capacity", chaos_pick(chaos, WEIGHTS));
    set(words, queue->path, "state", chaos_below(chaos, 12) == 0 ? "STOPPED" : "");
    add_limits(chaos, words, queue->path, queue->is_leaf);
}

static void add_freedom(GString *words, const QueueSpec *queue)
{
    set(words, queue->path, "capacity", "1w");
    set(words, queue->path, "maximum-capacity", "");
    if (queue->is_leaf) {
        set(words, queue->path, "user-limit-factor", "-1");
        set(words, queue->path, "user-settings.u1.weight", "");
    }
}

static char *lift(const char *setting)
{
    static const char *const LIFTS[][2] = {
        {".maximum-capacity", "100"},
        {".max-parallel-apps", "1000"},
        {".user-limit-factor", "-1"},
        {".minimum-user-limit-percent", "100"},
        {".maximum-am-resource-percent", "1"},
        {".weight", "1"},
        {".maximum-container-assignments", "-1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(LIFTS); i++) {
        if (g_str_has_suffix(setting, LIFTS[i][0])) {
            return g_strconcat(setting, "=", LIFTS[i][1], NULL);
        }
    }
    return NULL;
}

const ChaosPolicy CHAOS_CAPACITY = {add_settings, add_changes, add_tree, add_freedom, lift};
