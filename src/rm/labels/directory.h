/* The files of the label store, on this machine or in HDFS. All but the making of one blocks. */
#pragma once

#include "fs/filesystem.h"
#include "proto/codec.h"

enum {
    LABEL_FILE_MAX_BYTES = 64 * 1024 * 1024,
};

typedef struct {
    Conf *conf;
    FileSystem *fs;
    char *path;
    char *name; /* for messages: the path if it is local, else the URL */
} LabelDirectory;

/* The one that yarn.node-labels.fs-store.root-dir names. `login` may be NULL. Fails with
 * ERROR_CONFIG. */
LabelDirectory *label_directory_new(const Conf *conf, KerberosLogin *login, GError **error);
void label_directory_free(LabelDirectory *directory); /* NULL is allowed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabelDirectory, label_directory_free)

/* Warns where Hadoop, with the same settings, may keep the labels elsewhere. */
void label_directory_check(const Conf *conf, Findings *findings);

/* Gives the calls that follow, together, weft.node-labels.store-timeout-ms to wait in. */
void label_directory_begin(LabelDirectory *directory);

/* `content->data`, which lies in `arena`, stays NULL if there is no such file. */
bool label_directory_read(LabelDirectory *directory, const char *name, Arena *arena, Blob *content,
                          GError **error);

/* Each of these is atomic and durable. */
bool label_directory_replace(LabelDirectory *directory, const char *name, Blob content,
                             GError **error);
bool label_directory_rename(LabelDirectory *directory, const char *from, const char *to,
                            GError **error);

/* Only where fs_is_local(). */
bool label_directory_append(LabelDirectory *directory, const char *name, Blob content,
                            GError **error);
