/* Any requests to a ResourceManager's routes are answered, and keep the audit true. */
#include "converse.h"
#include "fuzz.h"
#include "rm/site.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Site) site = site_new();
    site_start(site, PAIRS("yarn.node-labels.enabled", "true", "yarn.node-labels.fs-store.root-dir",
                           arena_printf(site->arena, "file://%s/labels", site->directory)));
    site_add_node(site, 1);
    site_allocate(site, site_start_master(site), 0, 2);
    ContainerId container = {{{site->rm->cluster_time, 1}, 1}, 2};
    converse(site->loop, site->daemon->addresses[PORT_WEB].port, container, blob_of(data, size));
    return 0;
}
