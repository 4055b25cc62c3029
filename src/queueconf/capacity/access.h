/* Who may use a queue and at what priority, and which labels the queue may use. */
#pragma once

#include "queueconf/capacity/draft.h"

void access_read(const Draft *draft);
