/* The configuration of a `weft local` cluster: its ports, and the files that name them. */
#pragma once

#include "cli/local/labels.h"

#include <stdint.h>

enum {
    SITE_USUAL_PORT = -1 /* Hadoop's 8088 if that is free, and otherwise any */
};

typedef struct {
    int nodes;
    int64_t node_mb;
    int node_vcores;
    bool is_fair;  /* the Fair Scheduler, in place of Capacity */
    int http_port; /* the ResourceManager's; 0 for any */
    LocalLabels labels;
} SiteShape;

typedef struct Site Site;

/*
 * Writes below `directory`. The ports are held until site_free(), in a way that lets the daemons
 * listen on them and keeps the kernel from giving them to anyone else.
 */
Site *site_write(const char *directory, const SiteShape *shape, GError **error);
void site_free(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

/* The configuration directory of the ResourceManager and its clients, and that of a node. */
const char *site_conf(const Site *site);
const char *site_node_conf(const Site *site, int node);

/* The node's HOST:PORT. */
const char *site_node_id(const Site *site, int node);
