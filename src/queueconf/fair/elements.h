/* The elements of the allocation file that hold one value, whose rows are in elements.def. */
#pragma once

#include "conf/value.h"
#include "conf/xml_tree.h"
#include "queueconf/fair/amounts.h"

typedef enum {
#define ELEMENT(id, ...) ELEMENT_##id,
#define AMOUNTS(id, ...) ELEMENT_##id,
#include "queueconf/fair/elements.def"
#undef AMOUNTS
#undef ELEMENT
    ELEMENT_COUNT,
    ELEMENT_FIRST_OF_QUEUE = ELEMENT_WEIGHT,
} Element;

extern const SettingRow FAIR_ELEMENTS[ELEMENT_COUNT];

typedef struct {
    bool given; /* otherwise `value` is the row's default */
    Origin origin;
    Value value;
    const Amounts *amounts; /* for an element that holds resources; NULL unless given */
} Field;

/* What reading the file needs everywhere. */
typedef struct {
    const ResourceTypes *types;
    Arena *arena;
    Findings *findings;
} FileReader;

/* The elements from `first` up to but not with `end`: those of the file, or those of a queue. */
typedef struct {
    Element first;
    Element end;
} Scope;

#define SCOPE_FILE ((Scope){0, ELEMENT_FIRST_OF_QUEUE})
#define SCOPE_QUEUE ((Scope){ELEMENT_FIRST_OF_QUEUE, ELEMENT_COUNT})

/* Gives each of `fields`, which is by Element, its default. */
void fields_init(Field *fields, Scope scope, Arena *arena);

/* Stores `element` if it belongs in `scope`. Otherwise says why it has no effect. */
void fields_read(Field *fields, Scope scope, const XmlElement *element, const FileReader *reader);

/* Reads `element` as the row `id`, wherever it stands. False after a finding. */
bool field_parse(Field *field, Element id, const XmlElement *element, const FileReader *reader);

/* Adds a finding at the place of `element`, and under its name. */
void element_report(const FileReader *reader, Severity severity, const XmlElement *element,
                    const char *format, ...) G_GNUC_PRINTF(4, 5);
