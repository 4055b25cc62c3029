/*
 * Lines of the log that a stranger can cause at will. Each minute they are rationed by host, so
 * that a flood neither fills the disk nor hides another host's first refusal. Any thread may call.
 */
#pragma once

#include "core/error.h"

enum {
    REFUSALS_WINDOW_MS = 60 * 1000,
    REFUSALS_PER_HOST = 100,
    REFUSALS_IN_ALL = 1000, /* past it, only a host's first line is written */
    REFUSALS_HOSTS = 1000,  /* the lines of further hosts are only counted */
};

/* As log_warn(), within the ration of `host`, which is numeric. The text must name the peer. */
void log_refusal(const char *host, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Counts a line against that ration, for a caller that writes it in some other way. */
bool refusals_admit(const char *host);

/*
 * If the minute is over by `now_ms`, of clock_monotonic_us(), logs how many lines of each host were
 * left out and begins another. To be called now and then.
 */
void refusals_settle(int64_t now_ms);
