#include "model/life_cycle.h"

bool life_cycle_step(const Transition *table, size_t rows, int *state, int event)
{
    for (size_t i = 0; i < rows; i++) {
        if (table[i].from == *state && table[i].event == event) {
            *state = table[i].to;
            return true;
        }
    }
    return false;
}
