/* Prints the replies of /ws/v1/weft/labels and its like, for a person. */
#pragma once

#include <jansson.h>

void view_overview(const json_t *overview);
void view_nodes(const json_t *reply);
void view_selection(const json_t *selection);

/* The queues of each partition but the default one, each table after a blank line. */
void view_partition_queues(const json_t *partitions);
