/* Passes one connection at a time to the server, and can lose an answer. */
#pragma once

#include "rig.h"

typedef struct Relay Relay;

/* The rig's next holders go through it. */
Relay *relay_new(Rig *rig);
/* Free its holders first. */
void relay_free(Relay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relay, relay_free)

/* So many writes are answered. The next is carried out, but the connection ends first. */
void relay_cut_after(Relay *relay, int writes);
bool relay_has_cut(Relay *relay);
