/*
 * Hadoop's file systems: file:// and hdfs:// natively, any other through the operator's
 * `hadoop fs`. See docs/filesystems.md.
 *
 * Everything here BLOCKS, so it is for workers, child programs and commands. A FileSystem and its
 * streams are used by one thread at a time, and the streams are freed first.
 *
 * A URL is read as Hadoop's Path reads it: no character is an escape or a pattern. A `path` is
 * absolute, and has no scheme. Errors name the URL. Callers can act on ERROR_NOT_FOUND,
 * ERROR_DENIED and ERROR_UNREACHABLE.
 */
#pragma once

#include "conf/conf.h"
#include "proto/tokens.pb-c.h"

#include <sys/types.h>

enum {
    FS_MAX_ENTRIES = 1000 * 1000, /* of one directory; ERROR_LIMIT beyond */
};

typedef struct FileSystem FileSystem;
typedef struct FsReader FsReader;
typedef struct FsWriter FsWriter;
typedef struct KerberosLogin KerberosLogin;

/* What these point to outlives the FileSystem, which keeps a reference to `login`. All but `conf`
 * may be NULL. */
typedef struct {
    const Conf *conf;
    /* By default $HADOOP_USER_NAME, else the process's. On file:// the process's rights count. */
    const char *user;
    const Pb__Credentials *credentials;
    /*
     * Under Kerberos, who to be where `credentials` have no token. Without it no ticket is used,
     * whatever the environment offers, by `hadoop fs` either.
     */
    KerberosLogin *login;
    bool is_proxy;       /* whether `login` acts on behalf of `user`, and not as itself */
    const char *scratch; /* a directory for what passes through `hadoop fs`; by default $TMPDIR */
    const int *stop;     /* once another thread has set it, atomically, waits fail within 0.1 s */
} FsAccess;

typedef struct {
    const char *name; /* the last part of the path */
    bool is_directory;
    int64_t size;
    int64_t modified_ms;
    mode_t mode; /* permissions and the sticky bit */
    const char *owner;
    const char *group;
} FsStatus;

/*
 * A child program needs no files for its configuration: the parent exports, once, the settings
 * that file systems read, as one line that suits an argument or a variable. It holds no secret.
 * The caller frees it.
 */
char *fs_export_settings(const Conf *conf);
Conf *fs_import_settings(const char *text, GError **error);

/*
 * The file system that `url` lies on, which is fs.defaultFS if it has no scheme, and in *path, for
 * the caller to free, its path there. Nothing is contacted yet: this alone does not block.
 */
FileSystem *fs_open(const FsAccess *access, const char *url, char **path, GError **error);
void fs_free(FileSystem *fs); /* NULL is allowed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileSystem, fs_free)

/* After `ms` from now every wait fails, until this is called again. */
void fs_limit_time(FileSystem *fs, int64_t ms);

/* What makes a URL of a path: "file://" or "hdfs://name". */
const char *fs_root(const FileSystem *fs);
bool fs_is_local(const FileSystem *fs);

/* The result lies in `arena`. Symbolic links are followed. */
FsStatus *fs_stat(FileSystem *fs, const char *path, Arena *arena, GError **error);

/* The entries of a directory, sorted by name, and then NULL. They lie in `arena`. */
FsStatus **fs_list(FileSystem *fs, const char *path, Arena *arena, GError **error);

/* With any missing parents; one that exists is left alone. Hadoop's umask applies to `mode`. */
bool fs_make_directory(FileSystem *fs, const char *path, mode_t mode, GError **error);

/* `to` is the new name, in a directory that exists. A file that has that name is replaced. */
bool fs_rename(FileSystem *fs, const char *from, const char *to, GError **error);

/* Removes `path` and all below it. A missing `path` is a success. */
bool fs_delete(FileSystem *fs, const char *path, GError **error);

bool fs_chmod(FileSystem *fs, const char *path, mode_t mode, GError **error);

/* An `owner` or `group` that is NULL stays as it is. */
bool fs_chown(FileSystem *fs, const char *path, const char *owner, const char *group,
              GError **error);

/* A hint that all files below `path` will be read: one run of `hadoop fs` then brings them all. */
void fs_expect_tree(FileSystem *fs, const char *path);

FsReader *fs_reader_open(FileSystem *fs, const char *path, GError **error);
void fs_reader_free(FsReader *reader); /* NULL is allowed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FsReader, fs_reader_free)

/* As it was when opened, with what has been flushed of a file that is still being written. */
int64_t fs_reader_size(const FsReader *reader);

/* Where the next read begins. It costs nothing until then. */
void fs_reader_seek(FsReader *reader, int64_t offset);

/* The bytes read, which are fewer than `size` only at the end of the file; or -1. */
ssize_t fs_read(FsReader *reader, void *bytes, size_t size, GError **error);

/* Makes the file, and its parents, in place of any that has its name. The umask applies. */
FsWriter *fs_writer_create(FileSystem *fs, const char *path, mode_t mode, GError **error);

/* A file that was not finished may stay behind, in part. NULL is allowed. */
void fs_writer_free(FsWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FsWriter, fs_writer_free)

/* It buffers. After a failure of either of these, or the finish, the writer can only be freed. */
bool fs_write(FsWriter *writer, const void *bytes, size_t size, GError **error);

/* Closes the file: all of it is stored when this returns. */
bool fs_writer_finish(FsWriter *writer, GError **error);
