/* The nodes and masters together, and the commands of bench/load/generator.py that drive them. */
#pragma once

#include "setup.h"

typedef struct Crowd Crowd;

/* `setup` outlives it. */
Crowd *crowd_new(const Setup *setup);
void crowd_free(Crowd *crowd);

/* Carries out a line, and answers it. It may run the loop. */
void crowd_obey(Crowd *crowd, const char *line);
