/* What a plan keeps of its configuration, to make queues on demand and to place applications. */
#pragma once

#include "conf/conf.h"
#include "conf/reader.h"
#include "sched/label_plan.h"

enum {
    SOURCE_MAX_LABELS = 1000
};

/* A setting, and a part of its name: a label, a user, or what follows a template's prefix. */
typedef struct {
    const char *name;
    const Property *property;
} Mention;

/* Nothing in it changes once the plan is built. */
typedef struct {
    Conf *conf;
    const LabelPlan *label_plan;
    Arena *arena;
    Properties *properties;
    /* By the start of a queue's or a template's names, a GArray of Mention. */
    GHashTable *labels;
    GHashTable *weights;
    GHashTable *templates;
    GArray *all_labels;    /* of Mention, each label once */
    GArray *rules;         /* of Rule */
    GHashTable *workflows; /* "QUEUE_PATH:WORKFLOW" -> int32_t * */
} Source;

/* Indexes labels, users' weights and templates. It leaves the rules and workflows empty. */
Source *source_new(Conf *conf, const LabelPlan *label_plan, Findings *findings);
void source_free(Source *source);

/* What is between `start` and `end` if `name` is made of the three, in the arena; else NULL. */
const char *name_between(const char *name, const char *start, const char *end, Arena *arena);

/* One pass over a Source: the loading of a plan, or the making of one queue. */
typedef struct {
    const Source *source;
    Reader reader;
    GHashTable *used; /* the set of each Property that was read; may be NULL */
} Pass;

/* Notes that `property`, which may be NULL, has an effect. */
void pass_use(const Pass *pass, const Property *property);
