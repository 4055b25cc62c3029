#include "shim/processes.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields of the stat file, as proc(5) numbers them. */
enum {
    FIELD_STATE = 3,
    FIELD_PARENT = 4,
    FIELD_GROUP = 5,
    FIELD_CPU = 14, /* user and system time, and then those of the children that it has reaped */
    FIELD_START = 22,
    FIELD_VIRTUAL = 23,
    FIELD_RESIDENT = 24,
};

bool process_parse(const char *stat, Process *process)
{
    /* A process picks its own name, which may hold parentheses and spaces. */
    const char *name = strchr(stat, '(');
    const char *cursor = strrchr(stat, ')');
    if (name == NULL || cursor == NULL || cursor < name) {
        return false;
    }
    int name_length = (int)(cursor - name - 1);

    uint64_t fields[FIELD_RESIDENT + 1];
    for (int i = FIELD_STATE; i <= FIELD_RESIDENT; i++) {
        cursor = strchr(cursor, ' ');
        if (cursor == NULL) {
            return false;
        }
        fields[i] = strtoull(++cursor, NULL, 10);
    }
    *process = (Process){
        .pid = (pid_t)strtol(stat, NULL, 10),
        .parent = (pid_t)fields[FIELD_PARENT],
        .group = (pid_t)fields[FIELD_GROUP],
        .start_ticks = fields[FIELD_START],
        .cpu_ticks = fields[FIELD_CPU] + fields[FIELD_CPU + 1] + fields[FIELD_CPU + 2] +
                     fields[FIELD_CPU + 3],
        .virtual_bytes = fields[FIELD_VIRTUAL],
        .resident_pages = fields[FIELD_RESIDENT],
    };
    snprintf(process->name, sizeof process->name, "%.*s", name_length, name + 1);
    return true;
}

/* False if the process has gone meanwhile. */
static bool read_process(int proc, const char *pid, Process *process)
{
    char path[NAME_MAX + sizeof "/stat"];
    snprintf(path, sizeof path, "%s/stat", pid);
    int fd = openat(proc, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return false;
    }
    char stat[1024] = "";
    ssize_t size = read(fd, stat, sizeof stat - 1);
    close(fd);
    return size > 0 && process_parse(stat, process);
}

static bool read_rows(DIR *proc, ProcessTable *table)
{
    size_t capacity = 0;
    for (struct dirent *entry = readdir(proc); entry != NULL; entry = readdir(proc)) {
        if (table->count == capacity) {
            capacity = 2 * capacity + 256;
            Process *rows = reallocarray(table->rows, capacity, sizeof *rows);
            if (rows == NULL) {
                return false;
            }
            table->rows = rows;
        }
        if (isdigit((unsigned char)entry->d_name[0]) &&
            read_process(dirfd(proc), entry->d_name, &table->rows[table->count])) {
            table->count++;
        }
    }
    return table->count > 0;
}

static int compare_parents(const void *a, const void *b)
{
    return ((const Process *)a)->parent - ((const Process *)b)->parent;
}

bool process_table_read(ProcessTable *table)
{
    *table = (ProcessTable){0};
    DIR *proc = opendir("/proc");
    if (proc == NULL) {
        return false;
    }
    bool complete = read_rows(proc, table);
    closedir(proc);
    if (!complete) {
        process_table_clear(table);
        return false;
    }
    qsort(table->rows, table->count, sizeof *table->rows, compare_parents);
    return true;
}

void process_table_clear(ProcessTable *table)
{
    free(table->rows);
    *table = (ProcessTable){0};
}

static size_t first_child(const ProcessTable *table, pid_t parent)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->rows[middle].parent < parent) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

size_t process_table_descendants(const ProcessTable *table, pid_t root, Process *found)
{
    size_t count = 0;
    for (size_t visited = 0; visited <= count; visited++) {
        pid_t parent = visited == 0 ? root : found[visited - 1].pid;
        /* The snapshot is not atomic, so reused ids could make a cycle: `count` is bounded. */
        for (size_t i = first_child(table, parent);
             i < table->count && table->rows[i].parent == parent && count < table->count; i++) {
            found[count++] = table->rows[i];
        }
    }
    return count;
}
