/* HTTP requests that a fuzzer's input spells out, for a daemon in this process. */
#pragma once

#include "core/ids.h"
#include "os/loop.h"
#include "proto/codec.h"

/*
 * A form feed ends each request. Its first line is "METHOD TARGET", and the rest its body, which is
 * XML if it begins with '<'. @APP, @NEW, @ATTEMPT and @CONTAINER stand for ids: @NEW for that of
 * the application after `container`'s. Each must get a reply that is not 500.
 */
void converse(Loop *loop, uint16_t port, ContainerId container, Blob input);
