/* Submits each copy of each application at its time. */
#pragma once

#include "sim/player.h"

typedef struct Arrivals Arrivals;

Arrivals *arrivals_new(Player *player, uint64_t seed);
void arrivals_free(Arrivals *arrivals);

bool arrivals_are_over(const Arrivals *arrivals);
