/* Labels by RPC, as `yarn rmadmin` and `yarn cluster` ask for them. */
#include "proto/admin.pb-c.h"
#include "site.h"
#include "test.h"

enum {
    NODE = 45454, /* nothing calls it */
};

/* It has the labels gpu and ssd, and a node with neither. */
static Site *site_with_labels(void)
{
    Site *site = site_new();
    site_start(site, PAIRS("yarn.node-labels.enabled", "true", "yarn.node-labels.fs-store.root-dir",
                           arena_printf(site->arena, "file://%s/labels", site->directory)));
    site_add_node(site, NODE);
    Pb__AddLabelsRequest *request = proto_new(site->arena, add_labels_request);
    proto_append(site->arena, request, names, "gpu");
    proto_append(site->arena, request, names, "ssd");
    g_assert_nonnull(site_call(site, PORT_ADMIN, "addToClusterNodeLabels", request));
    return site;
}

static bool label_known_node(Site *site, const char *host, int port, const char *label)
{
    Pb__LabelledNode *node = proto_new(site->arena, labelled_node);
    node->node = node_id_to_proto(site->arena, host, port);
    proto_append(site->arena, node, labels, label);
    Pb__RelabelRequest *request = proto_new(site->arena, relabel_request);
    proto_append(site->arena, request, nodes, node);
    proto_set(request, fail_on_unknown_nodes, true);
    return site_call(site, PORT_ADMIN, "replaceLabelsOnNodes", request) != NULL;
}

TEST(labels, are_listed_alone_by_node_and_with_their_nodes)
{
    g_autoptr(Site) site = site_with_labels();
    g_assert_true(label_known_node(site, "127.0.0.1", NODE, "gpu"));

    const Pb__LabelsReply *all = site_call(site, PORT_CLIENT, "getClusterNodeLabels", NULL);
    g_assert_cmpuint(all->n_labels, ==, 2);
    g_assert_cmpstr(all->names[1], ==, "ssd");
    g_assert_true(all->labels[1]->exclusive);

    const Pb__LabelledNodesReply *by_node = site_call(site, PORT_CLIENT, "getNodeToLabels", NULL);
    g_assert_cmpuint(by_node->n_nodes, ==, 1);
    g_assert_cmpint(by_node->nodes[0]->node->port, ==, NODE);
    g_assert_cmpstr(by_node->nodes[0]->labels[0], ==, "gpu");

    Pb__LabelMembersRequest *request = proto_new(site->arena, label_members_request);
    for (int mentions = 0; mentions <= 2; mentions++) { /* none stands for all */
        const Pb__LabelMembersReply *members =
            site_call(site, PORT_CLIENT, "getLabelsToNodes", request);
        g_assert_cmpuint(members->n_labels, ==, 1);
        g_assert_cmpstr(members->labels[0]->label, ==, "gpu");
        g_assert_cmpint(members->labels[0]->nodes[0]->port, ==, NODE);
        proto_append(site->arena, request, labels, "gpu");
    }
}

TEST(labels, a_caller_may_insist_on_nodes_that_have_registered)
{
    g_autoptr(Site) site = site_with_labels();
    g_assert_false(label_known_node(site, "127.0.0.2", NODE, "gpu"));
    assert_contains(site->error->message, "none has registered from 127.0.0.2");
    g_assert_false(label_known_node(site, "127.0.0.1", 1, "gpu"));
    assert_contains(site->error->message, "127.0.0.1:1 has not registered");
    const Pb__LabelledNodesReply *by_node = site_call(site, PORT_CLIENT, "getNodeToLabels", NULL);
    g_assert_cmpuint(by_node->n_nodes, ==, 0);
    g_assert_true(label_known_node(site, "127.0.0.1", 0, "ssd"));
}
