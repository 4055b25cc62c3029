#include "queueconf/capacity/tree.h"

#include "core/hash.h"
#include "queueconf/capacity/portions.h"
#include "queueconf/capacity/queue_limits.h"
#include "queueconf/capacity/queue_reader.h"
#include "queueconf/capacity/siblings.h"
#include "queueconf/capacity/templates.h"

#include <string.h>

/* Takes `spec` into the tree. */
static Draft enter(Tree *tree, const Pass *pass, QueueSpec *parent, QueueSpec *spec,
                   const Property *listed)
{
    spec->setting_prefix = g_strconcat(CAPACITY_PREFIX, spec->path, ".", NULL);
    g_hash_table_insert(tree->by_path, spec->path, spec);
    if (parent != NULL) {
        bool shared = g_hash_table_contains(tree->by_name, spec->name);
        g_hash_table_insert(tree->by_name, spec->name, shared ? NULL : spec);
        g_ptr_array_add(parent->children, spec);
    }
    const char **prefixes = arena_array(pass->reader.arena, const char *, 2);
    prefixes[0] = spec->setting_prefix;
    return (Draft){
        .pass = pass, .spec = spec, .parent = parent, .prefixes = prefixes, .listed = listed};
}

static void read_kind(const Draft *draft, bool has_children)
{
    QueueSpec *spec = draft->spec;
    bool flexible = draft_read(draft, QUEUE_SETTING_FLEXIBLE).value.flag;
    if (draft_read(draft, QUEUE_SETTING_MANAGED).value.flag) {
        spec->creates = CREATE_MANAGED;
    } else if (flexible) {
        spec->creates = CREATE_FLEXIBLE;
    }
    bool is_parent = has_children || spec->creates != CREATE_NOTHING;
    Reading reservable = draft_read(draft, QUEUE_SETTING_RESERVABLE);
    if (reservable.value.flag && is_parent) {
        draft_report(draft, FINDING_ERROR, reservable.property, "only a leaf can be reservable");
    }
    spec->reservable = reservable.value.flag && !is_parent && draft->parent != NULL;
    spec->is_leaf = !is_parent && !spec->reservable && draft->parent != NULL;
}

/* False, after a finding, if `parent` cannot have a child of that name. */
static bool add_child(Tree *tree, const Draft *parent, const Property *list, const char *name,
                      Draft *child)
{
    g_autoptr(QueueSpec) spec = queue_spec_new(parent->spec, name);
    g_autoptr(GError) error = NULL;
    if (!queue_name_check(name, &error)) {
        draft_report(parent, FINDING_ERROR, list, "\"%.80s\": %s", name, error->message);
    } else if (g_hash_table_contains(tree->by_path, spec->path)) {
        draft_report(parent, FINDING_ERROR, list, "%s is listed twice", spec->path);
    } else if (g_hash_table_size(tree->by_path) == QUEUE_MAX_COUNT) {
        draft_report(parent, FINDING_ERROR, list, "there are more than %d queues", QUEUE_MAX_COUNT);
    } else {
        if (strpbrk(name, ". ") != NULL) {
            draft_report(parent, FINDING_WARNING, list,
                         "\"%s\" is one queue, although it has a dot or a space", name);
        }
        *child = enter(tree, parent->pass, parent->spec, g_steal_pointer(&spec), list);
        return true;
    }
    return false;
}

/* A reservable queue's one child has all of it, for masters too, and is bound by its limits on
 * users. */
static void add_reservation_child(Tree *tree, const Draft *parent)
{
    g_autofree char *name = g_strconcat(parent->spec->name, "-default", NULL);
    Draft child;
    if (add_child(tree, parent, parent->listed, name, &child)) {
        queue_reader_fill(&child);
        ShareSpec *share = &g_array_index(child.spec->shares, ShareSpec, 0);
        portions_fill(share->guarantee, PORTION_PERCENT, 100);
        share->master_fraction = 1;
        limits_read_for_leaf(parent, child.spec);
    }
}

static bool read_subtree(Tree *tree, const Draft *draft, int depth);

static void read_children(Tree *tree, const Draft *draft, Reading list, int depth)
{
    if (depth == QUEUE_MAX_DEPTH) {
        draft_report(draft, FINDING_ERROR, list.property, "queues are nested more than %d deep",
                     QUEUE_MAX_DEPTH);
        return;
    }
    bool readable = true;
    for (const char *const *name = list.value.list; *name != NULL; name++) {
        Draft child;
        readable &= add_child(tree, draft, list.property, *name, &child) &&
                    read_subtree(tree, &child, depth + 1);
    }
    /* A sum that lacks a term would only repeat the error about that term. */
    if (readable) {
        siblings_check(draft, list.property);
    }
}

/* `depth` is 1 for the root. False if the queue's own guarantee could not be read. */
static bool read_subtree(Tree *tree, const Draft *draft, int depth)
{
    Reading list = draft_read(draft, QUEUE_SETTING_QUEUES);
    read_kind(draft, list.value.list[0] != NULL);
    bool readable = queue_reader_fill(draft);
    if (draft->spec->reservable) {
        add_reservation_child(tree, draft);
    } else if (list.value.list[0] != NULL) {
        read_children(tree, draft, list, depth);
    }
    templates_check(draft);
    return readable;
}

/* Where the root's list of children is, or is missing. */
static const Property *root_list(const Pass *pass)
{
    const char *name = CAPACITY_PREFIX "root.queues";
    const Property *list = properties_find(pass->reader.properties, name);
    if (list != NULL) {
        return list;
    }
    Property *missing = arena_array(pass->reader.arena, Property, 1);
    *missing = (Property){.name = name, .origin.file = conf_scheduler_file(pass->source->conf)};
    return missing;
}

Tree tree_read(const Pass *pass)
{
    Tree tree = {queue_spec_new(NULL, "root"), string_table_new(NULL, NULL),
                 string_table_new(NULL, NULL)};
    Draft root = enter(&tree, pass, NULL, tree.root, root_list(pass));
    read_subtree(&tree, &root, 1);
    /* A file that could not be read has its own error. */
    if (tree.root->children->len == 0 && tree.root->creates == CREATE_NOTHING &&
        findings_error_count(pass->reader.findings) == 0) {
        draft_report(&root, FINDING_ERROR, NULL, "the root must have at least one child");
    }
    return tree;
}

void tree_clear(Tree *tree)
{
    g_hash_table_unref(tree->by_path);
    g_hash_table_unref(tree->by_name);
}
