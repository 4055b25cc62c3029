/* A queue's guarantee, maximum and master limit in each partition. */
#pragma once

#include "queueconf/capacity/draft.h"

/* Fills in the spec's shares. False if a guarantee could not be read. */
bool shares_read(const Draft *draft);

/* How the guarantee is given, in legacy mode, where every type has the same kind. */
PortionKind share_kind(const ShareSpec *share);

/* The amounts of portions that are all absolute. */
Resource share_amounts(const Portion *portions);

/* Whether `a` is more than `b` as Hadoop's calculator sees it before any node has joined. */
bool amounts_exceed(const Conf *conf, const Resource *a, const Resource *b);

/* Whether the calculator is the DominantResourceCalculator. */
bool counts_every_type(const Conf *conf);
