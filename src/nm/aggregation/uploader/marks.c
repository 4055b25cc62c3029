#include "nm/aggregation/uploader/marks.h"

#include "proto/build.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    HEAD_BYTES = 1024
};

static uint32_t sum_head(int fd, int64_t size)
{
    Bytef head[HEAD_BYTES];
    ssize_t got = pread(fd, head, (size_t)CLAMP(size, 0, HEAD_BYTES), 0);
    return (uint32_t)crc32(0, head, (uInt)MAX(got, 0));
}

static uint32_t sum_name(const char *name)
{
    return (uint32_t)crc32(0, (const Bytef *)name, (uInt)strlen(name));
}

static int compare_inodes(const void *a, const void *b)
{
    uint64_t first = (*(Pb__LogMark *const *)a)->inode;
    uint64_t second = (*(Pb__LogMark *const *)b)->inode;
    return (first > second) - (first < second);
}

void marks_sort(Pb__LogMarks *marks)
{
    if (marks->n_marks > 0) {
        qsort(marks->marks, marks->n_marks, sizeof(Pb__LogMark *), compare_inodes);
    }
}

/* bsearch() would give any of several. */
static size_t first_from(const Pb__LogMarks *marks, uint64_t inode)
{
    size_t low = 0;
    for (size_t high = marks->n_marks; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (marks->marks[middle]->inode < inode) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const Pb__LogMark *marks_find(const Pb__LogMarks *marks, const char *name, int fd,
                              const struct stat *status)
{
    const Pb__LogMark *furthest = NULL;
    for (size_t i = first_from(marks, status->st_ino);
         i < marks->n_marks && marks->marks[i]->inode == status->st_ino; i++) {
        const Pb__LogMark *mark = marks->marks[i];
        if (mark->device == status->st_dev && mark->size >= 0 && mark->size <= status->st_size &&
            mark->name_sum == sum_name(name) && (furthest == NULL || mark->size > furthest->size) &&
            mark->head_sum == sum_head(fd, mark->size)) {
            furthest = mark;
        }
    }
    return furthest;
}

Pb__LogMark *mark_new(Arena *arena, const char *name, int fd, const struct stat *status)
{
    Pb__LogMark *mark = proto_new(arena, log_mark);
    mark->device = status->st_dev;
    mark->inode = status->st_ino;
    mark->size = status->st_size;
    mark->head_sum = sum_head(fd, mark->size);
    proto_set(mark, name_sum, sum_name(name));
    return mark;
}
