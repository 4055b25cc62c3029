/*
 * Keeps a second daemon out of a directory.
 *
 * Whoever can open a file can lock it, so the lock that counts is on a file of this user's alone.
 * Earlier releases lock the directory itself. That is locked too, so that old and new notice each
 * other; but any user can do so, and once the file exists only a process of our own user counts.
 */
#pragma once

#include <stdbool.h>

typedef struct {
    int directory;
    int file;
} DirLock;

#define DIR_LOCK_NONE ((DirLock){-1, -1})

/*
 * It blocks, but waits for no holder. If it fails it holds nothing, and errno is EWOULDBLOCK if
 * another has the directory. Where the file cannot be made, as on a full disk, the directory's lock
 * has to do, and another call tries again.
 */
bool dir_lock_take(DirLock *lock, const char *path);

void dir_lock_release(DirLock *lock);
