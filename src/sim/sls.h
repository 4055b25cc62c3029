/*
 * Reads the JSON files of Hadoop's Scheduler Load Simulator: traces of jobs, and topologies. Each
 * is a series of objects, of which one at a time is in memory. See docs/traces.md.
 */
#pragma once

#include "conf/conf.h"
#include "sim/workload.h"

typedef struct SlsReader SlsReader;

/*
 * Adds to `workload`. `conf` gives the resource types and, with the sls-runner.xml in its
 * directory, the sizes that a file leaves out. Both must outlive the reader.
 */
SlsReader *sls_reader_new(Workload *workload, const Conf *conf);
void sls_reader_free(SlsReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlsReader, sls_reader_free)

/* An error in `text` reads "PATH:LINE: cause". The first call BLOCKS, to read sls-runner.xml. */
bool sls_read(SlsReader *reader, const char *path, const char *text, size_t size, GError **error);

/* Call it last. If the workload has no nodes, it gets those that the traces count or name. */
bool sls_finish(SlsReader *reader, GError **error);
