/*
 * The nodes, as notes in the store. They tell the next ResourceManager for whom to wait, who was
 * being drained, and whose containers had been given up. With recovery off the roster is empty.
 */
#pragma once

#include "rm/journal/journal.h"

typedef struct Roster Roster;

typedef struct {
    enum {
        STANDING_UNKNOWN,
        STANDING_UP,
        STANDING_DRAINING,
        STANDING_GONE, /* masters have been told that its containers are lost */
    } state;
    int64_t since;         /* when it began to drain, or went */
    int32_t drain_seconds; /* negative for no limit */
} Standing;

/* `notes` is Inheritance.notes. Follows cluster_await_nodes(), and ends that wait when it can. */
Roster *roster_new(Journal *journal, GHashTable *notes);
void roster_free(Roster *roster);

/* What was last noted of the node "host:port". */
Standing roster_find(const Journal *journal, const char *node);

/* It has called to register, whether it was let in or not. */
void roster_note_return(Journal *journal, const char *node);

/* Its state or its draining has changed. */
void roster_note(Journal *journal, const Node *node);

void roster_forget(Journal *journal, const char *node);
