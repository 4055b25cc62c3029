/* A snapshot of the machine's processes, from /proc. It needs only libc, for the shim's sake. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    pid_t parent;
    pid_t group;
    char name[16];
    uint64_t start_ticks; /* since the machine booted */
    uint64_t cpu_ticks;   /* with those of the children that it has reaped */
    uint64_t virtual_bytes;
    uint64_t resident_pages;
} Process;

/* Reads the text of /proc/PID/stat. */
bool process_parse(const char *stat, Process *process);

typedef struct {
    Process *rows; /* in the order of their parents' ids */
    size_t count;
} ProcessTable;

/* On failure errno is set, and the table is empty. */
bool process_table_read(ProcessTable *table);
void process_table_clear(ProcessTable *table);

/*
 * Copies the descendants of `root` to `found`, which has room for table->count, and returns their
 * number. Parents come before their children.
 */
size_t process_table_descendants(const ProcessTable *table, pid_t root, Process *found);
