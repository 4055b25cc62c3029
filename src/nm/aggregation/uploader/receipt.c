#include "nm/aggregation/uploader/receipt.h"

#include "fs/tree.h"
#include "nm/aggregation/uploader/marks.h"
#include "nm/aggregation/uploader/remote.h"
#include "proto/build.h"

#include <fcntl.h>
#include <stdio.h>

#define RECEIPT_FILE ".weft-receipt"
#define DRAFT_FILE RECEIPT_FILE ".tmp"

enum {
    MAX_RECEIPT_BYTES = 2 * 1024 * 1024 /* twice MARKS_MAX marks take about half of it */
};

static bool write_in(const char *root, const char *app, Blob bytes)
{
    g_autofree char *draft = g_build_filename(app, DRAFT_FILE, NULL);
    g_auto(Fd) directory = tree_open(root, app, O_PATH | O_DIRECTORY, NULL);
    return directory >= 0 && tree_remove(root, draft, NULL) &&
           tree_write_file(root, draft, 0600, bytes.data, bytes.len, NULL) &&
           renameat(directory, DRAFT_FILE, directory, RECEIPT_FILE) == 0;
}

void receipt_write(const Pb__SendTask *task, const Pb__LogReceipt *receipt)
{
    g_autoptr(Arena) arena = arena_new();
    Blob bytes = proto_encode(arena, receipt);
    g_autofree char *path = g_build_filename(task->app, RECEIPT_FILE, NULL);
    bool is_written = false;
    for (size_t i = 0; i < task->n_log_roots; i++) {
        if (!is_written && write_in(task->log_roots[i], task->app, bytes)) {
            is_written = true;
        } else {
            tree_remove(task->log_roots[i], path, NULL);
        }
    }
}

static const Pb__LogReceipt *read_in(const char *root, const char *app, Arena *arena)
{
    g_auto(Fd) fd = tree_open_owned(root, app, RECEIPT_FILE, O_RDONLY, NULL);
    if (fd < 0) {
        return NULL;
    }
    void *bytes = arena_alloc(arena, MAX_RECEIPT_BYTES);
    ssize_t size = read(fd, bytes, MAX_RECEIPT_BYTES);
    return size > 0 ? proto_decode(arena, log_receipt, blob_of(bytes, (size_t)size), NULL) : NULL;
}

static void add_marks(Pb__LogMarks *all, const Pb__LogMarks *more, Arena *arena)
{
    for (size_t i = 0; more != NULL && i < more->n_marks; i++) {
        proto_append(arena, all, marks, more->marks[i]);
    }
}

Pb__LogMarks *receipt_gather_marks(const FsAccess *access, const Pb__SendTask *task, Arena *arena,
                                   GError **error)
{
    Pb__LogMarks *all = proto_new(arena, log_marks);
    add_marks(all, proto_decode(arena, log_marks, task->marks, NULL), arena);
    for (size_t i = 0; i < task->n_log_roots; i++) {
        const Pb__LogReceipt *receipt = read_in(task->log_roots[i], task->app, arena);
        if (receipt == NULL) {
            continue;
        }
        bool is_published = true;
        if (receipt->file != NULL &&
            !remote_has_file(access, task, receipt->file, &is_published, error)) {
            return NULL;
        }
        add_marks(all, is_published ? receipt->marks : receipt->earlier, arena);
    }
    marks_sort(all);
    return all;
}
