/* The figures of a daemon's process and of its loop, for Prometheus. */
#pragma once

#include "os/loop.h"

/* `start_time` is in milliseconds since the epoch. */
void process_write_metrics(GString *out, const Loop *loop, int64_t start_time);
