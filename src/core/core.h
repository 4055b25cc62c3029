/*
 * The values and containers that every folder may use. None does I/O. Include the part that you
 * need.
 *
 *   error                      the one error convention
 *   ids, exit_status, version  Hadoop's ids, exit statuses and release
 *   resource, resource_types   resource vectors; their names and units
 *   host_port, memory_size     addresses and sizes, as people type them
 *   decimal, redact            numbers as text; messages without their secrets
 *   bom                        the byte order mark of a text file
 *   arena, slab                memory for a request, and for objects of one size
 *   prefetch                   hints to the cache
 *   list, heap                 intrusive containers
 *   hash, string_order         keys for GLib's tables and trees
 *   alarm, turnstile           deadlines without a clock; a line before a few places
 *   histogram                  durations, counted by size
 */
#pragma once
