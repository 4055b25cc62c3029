/* Finds what a misspelt name was meant to be. */
#pragma once

/* Start as {.typed = name}, offer every known name, and then `nearest` is the answer, or NULL. */
typedef struct {
    const char *typed;
    const char *nearest;
    int distance; /* in slips of the keyboard; 0 if only the letter case differs */
} Spelling;

/* `known` must outlive the Spelling. It counts only if it is very near. */
void spelling_offer(Spelling *spelling, const char *known);
