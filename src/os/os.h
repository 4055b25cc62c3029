/*
 * The operating system, as a daemon with one loop uses it.
 *
 *     loop            the event loop and its timers; `lag` probes how late it runs
 *     worker          blocking work, on threads; mutex.h is for what those share
 *     child, command  other programs, and their output
 *     net, resolver   sockets, and names
 *     crowd           shares out connections, buffers and the loop's time among peers;
 *                     crowd_eviction.c chooses whose connection is closed
 *     batcher         serves a stream of small requests several at a time
 *     log, refusals   the log, and the ration of lines that a stranger can cause
 *     supervisor      what a service manager is told
 *     clock, fd       the clocks; descriptors of files and processes
 */
#pragma once
