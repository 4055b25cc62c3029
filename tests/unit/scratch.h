/* A directory of a test's own, and the files in it. Whatever fails here fails the test. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Scratch Scratch;

/* Anyone may look into it. Freeing it removes it. */
Scratch *scratch_new(void);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

/* Names are relative to the directory, or absolute. Every result lasts as long as `scratch`. */
const char *scratch_path(Scratch *scratch, const char *name);

/* Creates the parents too, and gives the absolute path. */
const char *scratch_write(Scratch *scratch, const char *name, const char *text);

/* NULL if there is no such file. */
const char *scratch_read(Scratch *scratch, const char *name);

/* A link that leads nowhere counts. */
bool scratch_has(Scratch *scratch, const char *name);

/* The names in a directory, sorted, with spaces between; "" if there is no such directory. */
const char *scratch_list(Scratch *scratch, const char *name);

int64_t scratch_modified_ms(Scratch *scratch, const char *name);

/* Runs a bash script there, which must succeed, and gives its output. */
const char *scratch_run(Scratch *scratch, const char *script);

/* The absolute path of a file at the top of the build, such as "weft-shim". */
const char *scratch_built(Scratch *scratch, const char *name);
