/* The entry point that each fuzz target defines, and libFuzzer calls with one input at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
