#include "sched/chaos_labels.h"

#include "sched/chaos_queues.h"

#include <string.h>

static const NodeLabel LABELS[] = {{"x", true}, {"y", false}, {"z", true}, {"t", false}};

/* Each as it is written, and as alternatives of words that must all hold. */
static const struct {
    const char *text;
    const char *alternatives;
} EXPRESSIONS[CHAOS_EXPRESSION_COUNT] = {
    [3] = {"x", "x"}, {"y", "y"},
    {"m", "m"},       {"x|y", "x|y"},
    {"x&t", "x t"},   {"t", "t"},
    {"!t", "!t"},     {"(z || <DEFAULT_PARTITION>) && !(x&y)", "z !x|z !y|0 !x|0 !y"},
    {"t|z", "t|z"},
};

const char *chaos_expression(int index)
{
    return EXPRESSIONS[index].text;
}

static bool is_listed(const Rig *rig, const char *setting, const char *label)
{
    const char *list = g_hash_table_lookup(rig->settings, setting);
    return list != NULL && strstr(list, label) != NULL;
}

static bool is_tag(const Rig *rig, const char *label)
{
    return is_listed(rig, "weft.node-labels.tags", label);
}

/* "0" is the default one. */
static const char *partition_of(const Rig *rig, const Node *node)
{
    for (char **label = node->labels; *label != NULL; label++) {
        if (!is_tag(rig, *label)) {
            return is_listed(rig, "weft.node-labels.merge.m", *label) ? "m" : *label;
        }
    }
    return "0";
}

static bool alternative_selects(const Rig *rig, const char *alternative, const Node *node)
{
    const char *partition = partition_of(rig, node);
    bool names_partition = false;
    g_auto(GStrv) words = g_strsplit(alternative, " ", -1);
    for (char **word = words; *word != NULL; word++) {
        bool negated = **word == '!';
        const char *name = *word + negated;
        bool has = strcmp(name, partition) == 0 ||
                   g_strv_contains((const char *const *)node->labels, name);
        if (has == negated) {
            return false;
        }
        names_partition |= !negated && !is_tag(rig, name);
    }
    return names_partition || partition[0] == '0';
}

bool chaos_selects(const Rig *rig, int index, const Node *node)
{
    if (EXPRESSIONS[index].text == NULL) {
        char partition = partition_of(rig, node)[0];
        return strchr("0yt", partition) != NULL ||
               (partition == 'm' && is_listed(rig, "weft.node-labels.merge.m", "y,t"));
    }
    g_auto(GStrv) alternatives = g_strsplit(EXPRESSIONS[index].alternatives, "|", -1);
    for (char **alternative = alternatives; *alternative != NULL; alternative++) {
        if (alternative_selects(rig, *alternative, node)) {
            return true;
        }
    }
    return false;
}

const char *chaos_new_merges(Chaos *chaos)
{
    static const char *const MERGES[] = {
        "weft.node-labels.merge.m= weft.node-labels.tags= ",
        "weft.node-labels.merge.m= weft.node-labels.tags=t ",
        "weft.node-labels.merge.m=x,y weft.node-labels.tags=t ",
        "weft.node-labels.merge.m=x,z weft.node-labels.tags=t,y ",
        "weft.node-labels.merge.m=y,t weft.node-labels.tags= ",
    };
    return chaos_pick(chaos, MERGES);
}

void chaos_add_labels(Chaos *chaos)
{
    cluster_add_labels(chaos->rig->cluster, LABELS, G_N_ELEMENTS(LABELS), chaos->rig->now);
}

void chaos_remove_label(Chaos *chaos)
{
    const char *const names[] = {chaos_pick(chaos, LABELS).name, NULL};
    if (cluster_check_label_removal(chaos->rig->cluster, names, NULL)) {
        cluster_remove_labels(chaos->rig->cluster, names, chaos->rig->now);
        rig_audit(chaos->rig);
        chaos_add_labels(chaos);
    }
}

const char *chaos_any_labels(Chaos *chaos)
{
    static const char *const SETS[] = {"", "", "x", "y", "z", "t", "x&t", "t&y", "z&x&y"};
    return chaos_pick(chaos, SETS);
}

void chaos_relabel(Chaos *chaos, Node *node)
{
    rig_label(chaos->rig, node, chaos_any_labels(chaos));
}
