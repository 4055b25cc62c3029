/*
 * Where a user's `weft local` keeps its files, and where the other commands look for it:
 * $TMPDIR/weft-UID. It counts only if it is that user's own directory, closed to others. A lock in
 * it, which ends with the process that holds it, tells whether the cluster runs.
 */
#pragma once

#include "core/error.h"

typedef struct Place Place;

/* Fails if another `weft local` has it. Files that an earlier one left are still there. */
Place *place_claim(GError **error);

/* Removes it, with all that is in it. NULL is allowed. */
void place_give_up(Place *place);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Place, place_give_up)

/* The directory for the cluster's files. Clients read the configuration in PLACE_CONF below it. */
const char *place_directory(const Place *place);
#define PLACE_CONF "conf"

/* The cluster has started: lets the commands that wait for it go on. */
void place_announce(const Place *place);

/*
 * For other processes: *conf becomes the running cluster's configuration directory, which the
 * caller frees, or NULL if none runs. It waits for one that is starting.
 */
bool place_find_conf(char **conf, GError **error);
