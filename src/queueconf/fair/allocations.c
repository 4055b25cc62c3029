#include "queueconf/fair/allocations.h"

#include "conf/file.h"
#include "core/hash.h"
#include "queueconf/fair/rules.h"
#include "queueconf/names.h"

#include <string.h>

typedef struct {
    Allocations *allocations;
    FileReader reader;
    const XmlElement *placement;
    const XmlElement *root_queue;
    const XmlElement *other_queue; /* at the top */
} Parse;

static bool is_queue(const XmlElement *element)
{
    return xml_is(element, "queue") || xml_is(element, "pool");
}

static Declared *declare(Allocations *allocations, Declared *parent, const char *name,
                         const char *path, Origin origin)
{
    Declared *queue = arena_array(allocations->arena, Declared, 1);
    *queue = (Declared){.name = name, .path = path, .origin = origin};
    fields_init(queue->fields, SCOPE_QUEUE, allocations->arena);
    g_hash_table_insert(allocations->by_path, (char *)path, queue);
    if (parent != NULL) {
        *(parent->last_child != NULL ? &parent->last_child->next : &parent->first_child) = queue;
        parent->last_child = queue;
    }
    return queue;
}

static const char *name_of(const Parse *parse, const XmlElement *element)
{
    const char *name = xml_attribute(element, "name");
    return queue_name_trim(name != NULL ? name : "", parse->reader.arena);
}

/* NULL, after a finding, if there can be no such queue. `depth` is the parent's, from 1. */
static Declared *find_or_declare(Parse *parse, Declared *parent, const XmlElement *element,
                                 int depth)
{
    Allocations *allocations = parse->allocations;
    const char *name = name_of(parse, element);
    g_autofree char *path = g_strconcat(parent->path, ".", name, NULL);
    Declared *known = g_hash_table_lookup(allocations->by_path, path);
    g_autoptr(GError) error = NULL;
    if (!queue_name_check(name, &error)) {
        element_report(&parse->reader, FINDING_ERROR, element, "%s", error->message);
    } else if (strchr(name, '.') != NULL) {
        element_report(&parse->reader, FINDING_ERROR, element,
                       "the name \"%s\" has a dot: put one <queue> inside another", name);
    } else if (known != NULL) {
        element_report(&parse->reader, FINDING_ADVICE, element, "adds to %s of line %d", path,
                       known->origin.line);
        return known;
    } else if (depth == QUEUE_MAX_DEPTH) {
        element_report(&parse->reader, FINDING_ERROR, element,
                       "queues are nested more than %d deep", QUEUE_MAX_DEPTH);
    } else if (g_hash_table_size(allocations->by_path) == QUEUE_MAX_COUNT) {
        findings_add(parse->reader.findings, FINDING_ERROR, (Origin){element->origin.file, 0},
                     "there are more than %d queues", QUEUE_MAX_COUNT);
    } else {
        return declare(allocations, parent, name, arena_strdup(allocations->arena, path),
                       element->origin);
    }
    return NULL;
}

/* NULL is allowed for `queue`. */
static void read_queue(Parse *parse, Declared *queue, const XmlElement *element, int depth)
{
    if (queue == NULL) {
        return;
    }
    bool is_parent = g_strcmp0(xml_attribute(element, "type"), "parent") == 0;
    const XmlElement *for_leaf = NULL;
    for (const XmlElement *child = element->first_child; child != NULL; child = child->next) {
        if (is_queue(child)) {
            is_parent = true;
            read_queue(parse, find_or_declare(parse, queue, child, depth), child, depth + 1);
        } else if (xml_is(child, "reservation")) {
            queue->reservable = true;
            for_leaf = child;
        } else {
            fields_read(queue->fields, SCOPE_QUEUE, child, &parse->reader);
            for_leaf = xml_is(child, FAIR_ELEMENTS[ELEMENT_MASTER_SHARE].name) ? child : for_leaf;
        }
    }
    if (is_parent && for_leaf != NULL) {
        element_report(&parse->reader, FINDING_ERROR, for_leaf, "is for a leaf, and %s is a parent",
                       queue->path);
    }
    queue->is_parent |= is_parent || queue->reservable;
}

static void read_top_queue(Parse *parse, const XmlElement *element)
{
    Declared *root = parse->allocations->root;
    if (g_ascii_strcasecmp(name_of(parse, element), "root") == 0 && parse->root_queue == NULL) {
        parse->root_queue = element;
        root->origin = element->origin;
        read_queue(parse, root, element, 1);
    } else {
        parse->other_queue = element;
        read_queue(parse, find_or_declare(parse, root, element, 1), element, 2);
    }
}

static void read_user(Parse *parse, const XmlElement *element)
{
    const char *name = xml_attribute(element, "name");
    Field limit = {0};
    for (const XmlElement *child = element->first_child; child != NULL; child = child->next) {
        if (name == NULL || !xml_is(child, FAIR_ELEMENTS[ELEMENT_RUNNING_APPS].name)) {
            element_report(&parse->reader, FINDING_WARNING, child,
                           "ignored: a <user> has a name, and only <maxRunningApps>");
        } else if (field_parse(&limit, ELEMENT_RUNNING_APPS, child, &parse->reader)) {
            g_hash_table_insert(parse->allocations->user_apps, g_strdup(name),
                                GINT_TO_POINTER(MAX(limit.value.integer, 0)));
        }
    }
}

static void read_allocations(Parse *parse, const XmlElement *element)
{
    for (const XmlElement *child = element->first_child; child != NULL; child = child->next) {
        if (is_queue(child)) {
            read_top_queue(parse, child);
        } else if (xml_is(child, "user")) {
            read_user(parse, child);
        } else if (xml_is(child, "queuePlacementPolicy")) {
            parse->placement = child;
        } else if (xml_is(child, "allocations") && child->origin.file != element->origin.file) {
            read_allocations(parse, child); /* that of an included file */
        } else {
            fields_read(parse->allocations->defaults, SCOPE_FILE, child, &parse->reader);
        }
    }
}

static void read_file(Parse *parse, const char *path)
{
    const XmlElement *top = xml_tree_read(path, parse->reader.arena, parse->reader.findings);
    if (top != NULL && !xml_is(top, "allocations")) {
        element_report(&parse->reader, FINDING_ERROR, top,
                       "the outermost element must be <allocations>");
    } else if (top != NULL) {
        read_allocations(parse, top);
    }
    if (parse->root_queue != NULL && parse->other_queue != NULL) {
        element_report(&parse->reader, FINDING_ERROR, parse->other_queue,
                       "stands beside the root queue: move it inside");
    }
}

/* Where the file is, or would be; NULL if nowhere on this machine. */
static char *allocations_path(const Conf *conf)
{
    const char *path = conf_text(conf, SETTING_FAIR_FILE);
    if (g_uri_peek_scheme(path) != NULL) {
        return g_filename_from_uri(path, NULL, NULL);
    }
    if (g_path_is_absolute(path)) {
        return g_strdup(path);
    }
    return conf_directory(conf) != NULL ? g_build_filename(conf_directory(conf), path, NULL) : NULL;
}

char *allocations_stamp(const Conf *conf)
{
    g_autofree char *path = allocations_path(conf);
    return path != NULL ? file_stamp(path) : NULL;
}

/* Hadoop does without a file that it looks for on its class path, but not without another. */
static void find_and_read_file(Parse *parse)
{
    const Conf *conf = parse->allocations->conf;
    const char *given = conf_text(conf, SETTING_FAIR_FILE);
    const Property *setting = conf_property(conf, SETTING_FAIR_FILE);
    Origin origin = setting != NULL ? setting->origin : (Origin){0};
    bool has_scheme = g_uri_peek_scheme(given) != NULL;
    g_autofree char *path = allocations_path(conf);
    if (path == NULL && has_scheme) {
        findings_add(parse->reader.findings, FINDING_ERROR, origin,
                     "%s: \"%.200s\" is not supported: Weft reads only a local file",
                     setting_name(SETTING_FAIR_FILE), given);
    } else if (path != NULL && !xml_is_missing(path)) {
        read_file(parse, path);
    } else {
        findings_add(parse->reader.findings,
                     has_scheme || g_path_is_absolute(given) ? FINDING_ERROR : FINDING_WARNING,
                     origin, "%s: there is no file %s", setting_name(SETTING_FAIR_FILE),
                     path != NULL ? path : given);
    }
}

Allocations *allocations_read(Conf *conf, Findings *findings)
{
    Allocations *allocations = g_new(Allocations, 1);
    *allocations = (Allocations){
        .conf = conf_ref(conf),
        .arena = arena_new(),
        .stamp = allocations_stamp(conf),
        .by_path = string_table_new(NULL, NULL),
        .user_apps = string_table_new(g_free, NULL),
    };
    fields_init(allocations->defaults, SCOPE_FILE, allocations->arena);
    allocations->root = declare(allocations, NULL, "root", "root", (Origin){0});
    allocations->root->is_parent = true;
    Parse parse = {.allocations = allocations,
                   .reader = {conf_resource_types(conf), allocations->arena, findings}};
    find_and_read_file(&parse);
    allocations->rules = parse.placement != NULL
                             ? placement_rules_read(parse.placement, conf, &parse.reader)
                             : placement_rules_default(conf);
    return allocations;
}

void allocations_free(Allocations *allocations)
{
    g_array_unref(allocations->rules);
    g_hash_table_unref(allocations->user_apps);
    g_hash_table_unref(allocations->by_path);
    g_free(allocations->stamp);
    arena_free(allocations->arena);
    conf_unref(allocations->conf);
    g_free(allocations);
}
