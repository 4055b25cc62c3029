/* One line of a typed workload, as its words. */
#pragma once

#include "core/arena.h"
#include "core/error.h"

enum {
    WORDS_MAX = 32, /* on a line */
};

typedef struct {
    const char *key; /* of KEY=VALUE; NULL for a word that stands alone */
    const char *value;
} Word;

typedef struct {
    Word word[WORDS_MAX];
    int count;
} Words;

/* `line` has no line end. A "#" where a word could begin ends it. Spaces around "=" and ".." and
 * commas do not part words. The texts are in the arena, without their quotes and escapes. */
bool words_split(const char *line, size_t size, Arena *arena, Words *words, GError **error);

/* Appends `text` so that it is read back as one value, whatever it holds. */
void words_append(GString *out, const char *text);
