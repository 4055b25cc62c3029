#include "sched/chaos_queues.h"

#include <string.h>

static void set(GString *words, const char *path, const char *name, const char *value)
{
    g_string_append_printf(words, "fair.%s.%s=%s ", path, name, value);
}

static void add_limits(Chaos *chaos, GString *words, const char *path, bool is_leaf)
{
    static const char *const WEIGHTS[] = {"", "", "0", "0.000001", "0.5", "2", "3", "1e30"};
    static const char *const MINIMA[] = {"", "", "", "memory-mb=4096,vcores=0",
                                         "memory-mb=20000,vcores=9"};
    static const char *const MAXIMA[] = {"",
                                         "",
                                         "",
                                         "50%",
                                         "20%",
                                         "memory-mb=6144,vcores=5",
                                         "memory-mb=1073741824,vcores=1000,gpu=1"};
    static const char *const RUNNING[] = {"", "", "", "", "1", "3"};
    static const char *const MASTER_PARTS[] = {"", "-1", "0", "0.3", "1"};
    set(words, path, "weight", chaos_pick(chaos, WEIGHTS));
    set(words, path, "minResources", chaos_pick(chaos, MINIMA));
    set(words, path, "maxResources", chaos_pick(chaos, MAXIMA));
    set(words, path, "maxRunningApps", chaos_pick(chaos, RUNNING));
    set(words, path, "maxAMShare", is_leaf ? chaos_pick(chaos, MASTER_PARTS) : "");
    if (chaos->preempts) {
        static const char *const SWITCHES[] = {"", "", "", "", "", "", "true", "false"};
        static const char *const THRESHOLDS[] = {"", "0.2", "1", "1"};
        set(words, path, "allowPreemptionFrom", chaos_pick(chaos, SWITCHES));
        set(words, path, "fairSharePreemptionThreshold", chaos_pick(chaos, THRESHOLDS));
    }
}

static void add_children(Chaos *chaos, GString *words, const char *path, int depth)
{
    static const char *const NAMES[] = {"a", "a,b", "a,b,c"};
    static const char *const ORDERS[] = {"", "", "fair", "fifo"};
    int count = 1 + chaos_below(chaos, 3);
    set(words, path, "queues", NAMES[count - 1]);
    for (int i = 0; i < count; i++) {
        g_autofree char *child = g_strdup_printf("%s.%c", path, 'a' + i);
        bool is_leaf = depth == 3 || chaos_below(chaos, 3) > 0;
        add_limits(chaos, words, child, is_leaf);
        set(words, child, "schedulingPolicy", is_leaf ? chaos_pick(chaos, ORDERS) : "");
        if (chaos->has_labels && depth == 1) {
            set(words, child, "accessibleNodeLabels", chaos_pick(chaos, CHAOS_ACCESS));
        }
        if (is_leaf) {
            set(words, child, "queues", "");
        } else {
            add_children(chaos, words, child, depth + 1);
        }
    }
}

static void add_tree(Chaos *chaos, GString *words)
{
    add_children(chaos, words, "root", 1);
}

static void add_settings(Chaos *chaos, GString *words)
{
    static const char *const EXTRAS[] = {
        "fair.defaultQueueSchedulingPolicy=drf",
        "fair.userMaxAppsDefault=3",
        "yarn.scheduler.fair.sizebasedweight=true",
        "yarn.scheduler.fair.reservable-nodes=1",
        "yarn.scheduler.minimum-allocation-mb=0",
        "yarn.scheduler.minimum-allocation-vcores=0",
        ("yarn.scheduler.fair.locality.threshold.node=0.5 "
         "yarn.scheduler.fair.locality.threshold.rack=0.5"),
        "yarn.scheduler.fair.assignmultiple=true weft.scheduler.hadoop-pacing=true",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(EXTRAS); i++) {
        if (chaos_below(chaos, i == 0 ? 2 : 4) == 0) {
            g_string_append_printf(words, "%s ", EXTRAS[i]);
        }
    }
    g_string_append(words, chaos->has_labels ? "weft.fair.node-labels.enabled=true " : "");
    if (chaos->preempts) {
        g_string_append_printf(
            words,
            "yarn.scheduler.fair.preemption=true yarn.scheduler.fair.waitTimeBeforeKill=%d "
            "yarn.scheduler.fair.preemption.cluster-utilization-threshold=0.3 "
            "fair.defaultMinSharePreemptionTimeout=0 fair.defaultFairSharePreemptionTimeout=1 ",
            CHAOS_GRACE_MS);
    }
    add_tree(chaos, words);
}

static void add_changes(Chaos *chaos, GString *words, const QueueSpec *queue)
{
    add_limits(chaos, words, queue->path, queue->is_leaf);
}

static void add_freedom(GString *words, const QueueSpec *queue)
{
    g_string_append(words, "fair.queueMaxAMShareDefault=-1 ");
    set(words, queue->path, "maxResources", "");
    set(words, queue->path, "maxAMShare", "");
}

/* A setting is called "ELEMENT of queue PATH", or is an element of the whole file. */
static char *lift(const char *setting)
{
    static const char *const LIFTS[][2] = {
        {"Resources", "100%"}, {"Apps", "1000"}, {"AMShare", "-1"}};
    g_auto(GStrv) parts = g_strsplit(setting, " of queue ", 2);
    for (size_t i = 0; i < G_N_ELEMENTS(LIFTS); i++) {
        if (strstr(parts[0], LIFTS[i][0]) != NULL) {
            return parts[1] != NULL
                       ? g_strdup_printf("fair.%s.%s=%s", parts[1], parts[0], LIFTS[i][1])
                       : g_strdup_printf("fair.%s=%s", parts[0], LIFTS[i][1]);
        }
    }
    return NULL;
}

const ChaosPolicy CHAOS_FAIR = {add_settings, add_changes, add_tree, add_freedom, lift};
