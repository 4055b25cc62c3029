/* What the files of the cache share. */
#pragma once

#include "nm/cache/turns.h"
#include "nm/daemon.h"
#include "os/command.h"

struct Cache {
    NodeManager *nm;
    State *state;
    bool evicting;
    GHashTable *copies; /* by key */
    /* By number, those from an earlier run; NULL for one that is only in use. */
    GHashTable *restored;
    List idle; /* shared copies with no lease, the longest unused first */
    int64_t shared_bytes;
    int64_t shared_count;
    int64_t next_number;

    Turns *turns;
    Timer *dispatcher;
    char *settings;    /* of file systems, for weft-fetch */
    size_t placements; /* so far: new copies take the disks in turn */
};

typedef struct {
    Cache *cache;
    int64_t number;
    AppId app;       /* whose it is, unless it is shared */
    char *key;       /* NULL once it is withdrawn: it then lives only for its holds */
    char *source;    /* for messages */
    char *directory; /* below the root */
    char *root;      /* this and the path are NULL until its download begins */
    char *path;
    Command *download;
    Line *turn;    /* which that download takes up */
    AppId fetcher; /* for which it runs */
    bool ready;
    int64_t bytes;
    List *home; /* where it is listed when idle */
    Link link;
    List holds;
} Copy;

/* Each that waits has a ticket, so a shared download starts when it is the turn of any of them. */
typedef struct {
    Ticket ticket; /* first, so that it leads back here */
    Lease *lease;
    const PlannedFile *file; /* NULL for a container of an earlier run */
    Copy *copy;
    bool missed; /* it had to wait */
    Link link;
} Hold;

struct Lease {
    Cache *cache;
    LeaseRequest request;
    Hold *holds;
    size_t count;
    size_t missing;
    char *failure;
    int64_t start_time;
    Timer *answer;
    LeaseFunc done;
    void *data;
};

/* The copy of that file, or a new one that is not ready. The caller adds a hold to it. */
Copy *copy_for(Cache *cache, const LeaseRequest *request, const PlannedFile *file);
void copy_complete(Copy *copy, int64_t bytes);

/* For another download of one that is not ready, while the last one's files are removed. */
void copy_renumber(Copy *copy);

/* After this no lease finds it. */
void copy_withdraw(Copy *copy);

/* For one whose last hold has gone: it stays, idle, only if it is of use to another. */
void copy_release(Copy *copy);

/* Cuts the shared copies back to their size. */
void cache_evict(Cache *cache);

/* The most that cache_make_room() could free there. */
int64_t cache_idle_bytes(const Cache *cache, const char *root);

/* Marks a number as one that an earlier run gave out, and that is still in use. */
void cache_note_restored(Cache *cache, int64_t number, Copy *copy);

/* Has the hold's copy downloaded, unless that is under way. */
void download_await(Hold *hold);

/* Kills any download of a copy that is not ready, and removes what that has made. */
void download_undo(Copy *copy);

/* Starts those whose turn it is. `data` is the Cache. */
void downloads_dispatch(void *data);
