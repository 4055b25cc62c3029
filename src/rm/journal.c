#include "rm/journal.h"

struct Journal {
    Timer *begin;
};

Journal *journal_new(ResourceManager *rm, const JournalListener *listener,
                     GError **error G_GNUC_UNUSED)
{
    Journal *journal = g_new(Journal, 1);
    journal->begin = timer_new(rm->loop, listener->recovered, listener->data);
    timer_soon(journal->begin);
    return journal;
}

void journal_free(Journal *journal)
{
    if (journal != NULL) {
        timer_free(journal->begin);
        g_free(journal);
    }
}
