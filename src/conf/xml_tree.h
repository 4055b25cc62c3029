/*
 * An operator's XML file as plain elements, with its entities and includes in their places.
 *
 * Nothing is fetched from the network, and no external entity is read.
 */
#pragma once

#include "conf/findings.h"
#include "core/arena.h"

/* For one file together with all that it includes. Each use of an entity counts its bytes again. */
#define XML_MAX_BYTES (64 * 1024 * 1024)
#define XML_MAX_INCLUDES 1000
#define XML_MAX_INCLUDE_DEPTH 16

typedef struct XmlElement {
    const char *name;
    const char *text;              /* its own, not trimmed, without that of its children */
    const char *const *attributes; /* a name, its value, and so on, and then NULL */
    Origin origin;
    struct XmlElement *first_child;
    struct XmlElement *next;
} XmlElement;

/* A file that is there but out of our reach is not missing: to read it gives an error. */
bool xml_is_missing(const char *path);

/*
 * The root element, in `arena`; NULL, after a finding, if the file cannot be made out. It blocks.
 */
const XmlElement *xml_tree_read(const char *path, Arena *arena, Findings *findings);

bool xml_is(const XmlElement *element, const char *name);

/* NULL if it has none of that name. */
const char *xml_attribute(const XmlElement *element, const char *name);
