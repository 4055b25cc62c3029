/* The rules of legacy mode for how the guarantees of a parent and its children fit together. */
#pragma once

#include "queueconf/capacity/draft.h"

/* `children` is the setting that lists them, whose shares have been read. */
void siblings_check(const Draft *parent, const Property *children);

/* Whether a queue that has a weight may join the parent's configured children. */
bool siblings_take_weights(const Conf *conf, const QueueSpec *parent);
