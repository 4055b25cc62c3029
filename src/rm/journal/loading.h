/* From records to the cluster. One that cannot be read fails its own application, and is logged. */
#pragma once

#include "rm/journal/state.h"

/* For an application that the store does not know to have ended. */
void loading_recover_app(Journal *journal, const StoredApp *stored);

/* For one that it does. */
void loading_remember_app(Journal *journal, const StoredApp *stored);
