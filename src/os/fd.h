/* Descriptors of files and of processes. Each that is made here is closed on exec. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

/* A descriptor that is closed with its scope: g_auto(Fd) fd = open(...); */
typedef int Fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, close, -1)

/* As Java gives a file's time. */
int64_t stat_modified_ms(const struct stat *status);

/* The functions below fail with -1 or false, and errno. */

/* It blocks. */
bool fd_write_all(int fd, const void *bytes, size_t size);

/* A file in memory that holds `bytes`, open at its start. `name` shows only in /proc. */
int fd_of_bytes(const char *name, const void *bytes, size_t size);

/*
 * A pidfd, which is readable once the process has ended. Take it before examining the process, and
 * a signal through it cannot hit another that has been given the same id.
 */
int process_open(pid_t pid);
bool process_signal(int pidfd, int signal_number);
