#include "rm/labels/table.h"

#include "core/string_order.h"

#include <string.h>

const ProtobufCMessageDescriptor *label_change_type(LabelChangeKind kind)
{
    static const ProtobufCMessageDescriptor *const TYPES[LABEL_CHANGE_KINDS] = {
        [LABELS_ADD] = &pb__add_labels_request__descriptor,
        [LABELS_ASSIGN] = &pb__relabel_request__descriptor,
        [LABELS_REMOVE] = &pb__remove_labels_request__descriptor,
    };
    return TYPES[kind];
}

int assignment_compare(gconstpointer a, gconstpointer b, void *unused G_GNUC_UNUSED)
{
    const Assignment *first = a;
    const Assignment *second = b;
    int order = strcmp(first->host, second->host);
    return order != 0 ? order : (first->port > second->port) - (first->port < second->port);
}

static void free_assignment(void *data)
{
    Assignment *assignment = data;
    g_free(assignment->host);
    g_strfreev(assignment->labels);
    g_free(assignment);
}

LabelTable *label_table_new(void)
{
    LabelTable *table = g_new(LabelTable, 1);
    *table = (LabelTable){
        .labels = string_tree_new(g_free, g_free),
        .assignments = g_tree_new_full(assignment_compare, NULL, free_assignment, NULL),
    };
    return table;
}

void label_table_free(LabelTable *table)
{
    if (table != NULL) {
        g_tree_unref(table->labels);
        g_tree_unref(table->assignments);
        g_free(table);
    }
}

static void add_label(LabelTable *table, const char *name, bool exclusive)
{
    if (g_tree_lookup(table->labels, name) == NULL) {
        char *copy = g_strdup(name);
        NodeLabel label = {copy, exclusive};
        g_tree_insert(table->labels, copy, g_memdup2(&label, sizeof label));
    }
}

static void copy_assignments(LabelTable *table, GTree *assignments)
{
    label_tree_for_each (assignments, entry) {
        const Assignment *each = g_tree_node_key(entry);
        label_table_assign(table, each->host, each->port, (const char *const *)each->labels,
                           g_strv_length(each->labels));
    }
}

LabelTable *label_table_copy(const LabelTable *table)
{
    LabelTable *copy = label_table_new();
    label_tree_for_each (table->labels, entry) {
        const NodeLabel *label = g_tree_node_value(entry);
        add_label(copy, label->name, label->exclusive);
    }
    copy_assignments(copy, table->assignments);
    return copy;
}

static const Assignment *find_exactly(const LabelTable *table, const char *host, int port)
{
    return g_tree_lookup(table->assignments, &(Assignment){.host = (char *)host, .port = port});
}

const char *const *label_table_find(const LabelTable *table, const char *host, int port)
{
    static const char *const NONE[] = {NULL};
    const Assignment *found = find_exactly(table, host, port);
    found = found != NULL ? found : find_exactly(table, host, WHOLE_HOST);
    return found != NULL ? (const char *const *)found->labels : NONE;
}

static void forget(LabelTable *table, const char *host, int port)
{
    const Assignment from = {.host = (char *)host, .port = port};
    for (GTreeNode *entry; (entry = g_tree_lower_bound(table->assignments, &from)) != NULL;) {
        const Assignment *old = g_tree_node_key(entry);
        if (strcmp(old->host, host) != 0 || (port != WHOLE_HOST && old->port != port)) {
            break;
        }
        table->plural_count -= g_strv_length(old->labels) > 1;
        g_tree_remove(table->assignments, old);
    }
}

void label_table_assign(LabelTable *table, const char *host, int port, const char *const *labels,
                        size_t count)
{
    g_autoptr(GPtrArray) existing = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        const NodeLabel *label = g_tree_lookup(table->labels, labels[i]);
        if (label != NULL && !g_ptr_array_find(existing, label->name, NULL)) {
            g_ptr_array_add(existing, (char *)label->name);
        }
    }
    forget(table, host, port);
    if (existing->len > 0 || find_exactly(table, host, WHOLE_HOST) != NULL) {
        table->plural_count += existing->len > 1;
        g_ptr_array_add(existing, NULL);
        Assignment *assignment = g_new(Assignment, 1);
        *assignment = (Assignment){g_strdup(host), port, g_strdupv((char **)existing->pdata)};
        g_tree_insert(table->assignments, assignment, assignment);
    }
}

/* Hosts go first, so that a node which is named beside its host keeps what it is given. */
static void assign_all(LabelTable *table, const Pb__RelabelRequest *request, bool whole_hosts)
{
    for (size_t i = 0; i < request->n_nodes; i++) {
        const Pb__LabelledNode *each = request->nodes[i];
        if ((each->node->port == WHOLE_HOST) == whole_hosts) {
            label_table_assign(table, each->node->host, each->node->port, each->labels,
                               each->n_labels);
        }
    }
}

static void remove_labels(LabelTable *table, const Pb__RemoveLabelsRequest *request)
{
    bool any = false;
    for (size_t i = 0; i < request->n_names; i++) {
        any |= g_tree_remove(table->labels, request->names[i]);
    }
    if (any) {
        g_autoptr(GTree) old = table->assignments;
        table->assignments = g_tree_new_full(assignment_compare, NULL, free_assignment, NULL);
        table->plural_count = 0;
        copy_assignments(table, old);
    }
}

void label_table_apply(LabelTable *table, const LabelChange *change)
{
    if (change->kind == LABELS_ADD) {
        for (size_t i = 0; i < change->add->n_labels; i++) {
            add_label(table, change->add->labels[i]->name, change->add->labels[i]->exclusive);
        }
    } else if (change->kind == LABELS_ASSIGN) {
        assign_all(table, change->assign, true);
        assign_all(table, change->assign, false);
    } else {
        remove_labels(table, change->remove);
    }
}
