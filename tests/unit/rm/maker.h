/* Messages that decode but make no sense, drawn from their schemas. */
#pragma once

#include "proto/build.h"
#include "proto/convert.h"

typedef struct {
    Arena *arena;
    GRand *random;
    const ResourceTypes *types;
    int64_t cluster_time;
    int node_port; /* ours, so that no master is started anywhere else */
} Maker;

#define one_of(maker, choices) \
    (choices)[g_rand_int_range((maker)->random, 0, G_N_ELEMENTS(choices))]

void *make_message(Maker *maker, const ProtobufCMessageDescriptor *type);

/* An optional field may be left as it is. */
void fill_field(Maker *maker, const ProtobufCFieldDescriptor *field, void *into);
