/* The remote log directory, and a node's file in it. Everything here blocks. */
#pragma once

#include "fs/filesystem.h"
#include "logs/writer.h"
#include "nm/aggregation/upload.pb-c.h"

/* A root that is missing is made for everyone, and given to `group`, or for NULL to our own. */
bool remote_make_root(const FsAccess *access, const char *url, const char *group, GError **error);

/* Sets *exists to whether the application's directory has `name`. */
bool remote_has_file(const FsAccess *access, const Pb__SendTask *task, const char *name,
                     bool *exists, GError **error);

typedef struct RemoteFile RemoteFile;

/* Makes the application's directory, and begins the file under its temporary name. */
RemoteFile *remote_file_new(const FsAccess *access, const char *root, const Pb__SendTask *task,
                            GError **error);

/* Removes a file that was not published, if it can. */
void remote_file_free(RemoteFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RemoteFile, remote_file_free)

LogWriter *remote_file_writer(const RemoteFile *file);

/* Stores all of it, and chooses its name, which no other file has. The name is the file's. */
const char *remote_file_finish(RemoteFile *file, GError **error);

/* Gives a finished file that name, and returns its URL, for the caller to free. */
char *remote_file_publish(RemoteFile *file, GError **error);
