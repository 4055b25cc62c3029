/* The names and units of the places in a Resource. A plain value, which may be copied. */
#pragma once

#include "core/error.h"
#include "core/resource.h"

#define GPU_RESOURCE "yarn.io/gpu"

typedef struct {
    char name[128];
    char unit[3]; /* "", or one of Hadoop's: p n u m k M G T P Ki Mi Gi Ti Pi */
} ResourceType;

typedef struct {
    int count;
    ResourceType type[RESOURCE_MAX_TYPES];
} ResourceTypes;

/* The two that every cluster has: "memory-mb" in "Mi", and "vcores". */
ResourceTypes resource_types_standard(void);

/* Fails on a name that is taken or too long, an unknown unit, or one type too many. */
bool resource_types_add(ResourceTypes *types, const char *name, const char *unit, GError **error);

/* The place of the type called `name`, or -1. */
int resource_types_find(const ResourceTypes *types, const char *name);

/* Converts between units, rounding towards zero. Fails on an unknown unit and on overflow. */
bool resource_convert(int64_t amount, const char *from_unit, const char *to_unit,
                      int64_t *converted, GError **error);

/* Fails, naming the type, if an amount is negative or above RESOURCE_MAX_AMOUNT. */
bool resource_check_range(const ResourceTypes *types, const Resource *resource, GError **error);

/* As Hadoop lists them: "memory-mb (unit=Mi)", the separator, "vcores". The caller frees it. */
char *resource_types_text(const ResourceTypes *types, const char *separator);

/* Hadoop's notation, "<memory:1024, vCores:1, gpu: 2>". The caller frees it. */
char *resource_text(const ResourceTypes *types, const Resource *resource);

/*
 * Whether they differ in a type of device, such as yarn.io/gpu, which a node assigns by the piece.
 */
bool resource_types_devices_differ(const ResourceTypes *types, const Resource *a,
                                   const Resource *b);
