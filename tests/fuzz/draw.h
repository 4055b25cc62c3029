/*
 * Messages that decode, drawn from their schemas as a fuzzer's input dictates. Bytes that were
 * mutated directly would seldom name anything that exists, and so not get past a first check.
 */
#pragma once

#include "proto/build.h"
#include "proto/convert.h"

typedef struct Draw Draw;

struct Draw {
    Blob input; /* what is left of it; after its end, every choice is the first */
    Arena *arena;
    const ResourceTypes *types;
    int64_t cluster_time;
    int node_port;
    /* Gives a message of that type in place of a drawn one, or NULL. May be NULL itself. */
    void *(*special)(Draw *draw, const ProtobufCMessageDescriptor *type);
    void *data;
    int depth;
};

/* Below `count`, which is at most 256. */
size_t draw_below(Draw *draw, size_t count);
#define draw_one_of(draw, choices) (choices)[draw_below((draw), G_N_ELEMENTS(choices))]

int64_t draw_number(Draw *draw);
Blob draw_bytes(Draw *draw);

/* Of one of the first few applications. */
ContainerId draw_container(Draw *draw);

void *draw_message(Draw *draw, const ProtobufCMessageDescriptor *type);

/* The encoding of `message` with some fields drawn anew, and now and then damaged. */
Blob draw_record(Draw *draw, void *message);
