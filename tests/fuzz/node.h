/* What the targets that run a NodeManager share. */
#pragma once

#include "draw.h"
#include "nm/rig.h"

/* The rig finds the built programs as a test does. */
int LLVMFuzzerInitialize(int *argc, char ***argv);

/* Its tokens are mostly signed by the rig. */
Draw node_draw(Rig *rig, Blob input);
