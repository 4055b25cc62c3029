#include "conf/xml_file.h"

#include "conf/file.h"
#include "conf/settings.h"

#include <errno.h>
#include <libxml/parser.h>
#include <string.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlParserCtxt, xmlFreeParserCtxt)

/* What a file and those that it includes share. */
typedef struct {
    const char *directory; /* of the outermost file */
    Properties *properties;
    Findings *findings;
    int64_t bytes_left;
    int includes_left;
} Load;

typedef struct {
    Load *load;
    const char *path;
    int depth; /* of inclusion */
    bool malformed;
} Document;

static void read_document(Load *load, const char *path, int depth);
static void read_elements(Document *document, const xmlNode *first);

static Origin origin_of(const Document *document, const xmlNode *node)
{
    return (Origin){document->path, (int)xmlGetLineNo(node)};
}

static bool is_element(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

/* The last child element called `name`, or NULL. */
static const xmlNode *find_child(const xmlNode *element, const char *name)
{
    const xmlNode *child = element->last;
    while (child != NULL && !is_element(child, name)) {
        child = child->prev;
    }
    return child;
}

static bool spend(Document *document, int64_t bytes)
{
    Load *load = document->load;
    if (load->bytes_left >= 0 && (load->bytes_left -= bytes) < 0) {
        findings_add(load->findings, FINDING_ERROR, (Origin){document->path, 0},
                     "larger than %d bytes, with what it includes and its entities", XML_MAX_BYTES);
    }
    return load->bytes_left >= 0;
}

/* The nodes that an entity stands for. libxml2 has refused loops, but not sheer size. */
static const xmlNode *entity_nodes(Document *document, const xmlNode *reference)
{
    const xmlEntity *entity = xmlGetDocEntity(reference->doc, reference->name);
    if (entity == NULL || entity->etype != XML_INTERNAL_GENERAL_ENTITY) {
        findings_add(document->load->findings, FINDING_ERROR, origin_of(document, reference),
                     "the entity &%s; is defined outside this file, which is not supported: use "
                     "<xi:include>",
                     reference->name);
        return NULL;
    }
    return spend(document, entity->length + 1) ? entity->children : NULL;
}

static void append_text(Document *document, const xmlNode *first, GString *text)
{
    for (const xmlNode *node = first; node != NULL; node = node->next) {
        if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE) {
            g_string_append(text, (const char *)node->content);
        } else if (node->type == XML_ENTITY_REF_NODE) {
            append_text(document, entity_nodes(document, node), text);
        } else if (node->type == XML_ELEMENT_NODE) {
            append_text(document, node->children, text);
        }
    }
}

static char *text_of(Document *document, const xmlNode *first)
{
    GString *text = g_string_new(NULL);
    append_text(document, first, text);
    return g_string_free(text, FALSE);
}

static char *attribute_text(Document *document, const xmlNode *element, const char *name)
{
    for (const xmlAttr *each = element->properties; each != NULL; each = each->next) {
        if (strcmp((const char *)each->name, name) == 0) {
            return text_of(document, each->children);
        }
    }
    return NULL;
}

/* Of a <property>: the last such element that is not empty, else the attribute, else NULL. */
static char *part_text(Document *document, const xmlNode *property, const char *part)
{
    for (const xmlNode *child = property->last; child != NULL; child = child->prev) {
        g_autofree char *text = is_element(child, part) ? text_of(document, child->children) : NULL;
        if (text != NULL && *text != '\0') {
            return g_steal_pointer(&text);
        }
    }
    return attribute_text(document, property, part);
}

static void read_property(Document *document, const xmlNode *element)
{
    Findings *findings = document->load->findings;
    const xmlNode *name_element = find_child(element, "name");
    Origin origin = origin_of(document, name_element != NULL ? name_element : element);
    g_autofree char *name = part_text(document, element, "name");
    g_autofree char *text = part_text(document, element, "value");
    g_autofree char *final = part_text(document, element, "final");
    if (name == NULL || *g_strstrip(name) == '\0') {
        findings_add(findings, FINDING_WARNING, origin, "a <property> with no <name> is ignored");
        return;
    }
    if (text == NULL && find_child(element, "value") == NULL) {
        findings_add(findings, FINDING_WARNING, origin, "%s: ignored, because it has no <value>",
                     name);
    }
    bool is_final = g_strcmp0(final, "true") == 0;
    if (!is_final && final != NULL && g_ascii_strcasecmp(g_strstrip(final), "true") == 0) {
        findings_add(findings, FINDING_WARNING, origin,
                     "%s: not final, because only <final>true</final>, exactly, makes it so", name);
    }
    Property property = {setting_current_name(name), text, origin};
    properties_set(document->load->properties, property, is_final, findings);
}

/* Hadoop looks on its class path, the configuration directory, and then beside the file. */
static char *locate_include(const Document *document, const char *href)
{
    if (g_str_has_prefix(href, "file:")) {
        return g_filename_from_uri(href, NULL, NULL);
    }
    if (g_path_is_absolute(href)) {
        return g_strdup(href);
    }
    g_autofree char *path = g_build_filename(document->load->directory, href, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        return g_steal_pointer(&path);
    }
    g_autofree char *beside = g_path_get_dirname(document->path);
    return g_build_filename(beside, href, NULL);
}

/* A file that is there but out of our reach must be an error, not a file that is missing. */
static bool is_missing(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static void read_include(Document *document, const xmlNode *element)
{
    Load *load = document->load;
    Origin origin = origin_of(document, element);
    g_autofree char *href = attribute_text(document, element, "href");
    if (href == NULL) {
        findings_add(load->findings, FINDING_WARNING, origin, "an include with no href is ignored");
        return;
    }
    g_autofree char *path = locate_include(document, href);
    const xmlNode *fallback = find_child(element, "fallback");
    if (path == NULL || (strstr(href, "://") != NULL && !g_str_has_prefix(href, "file:"))) {
        findings_add(load->findings, FINDING_ERROR, origin,
                     "cannot include %s: only local files are read", href);
    } else if (document->depth == XML_MAX_INCLUDE_DEPTH || load->includes_left == 0) {
        findings_add(load->findings, FINDING_ERROR, origin,
                     "cannot include %s: includes form a cycle, are nested more than %d deep, or "
                     "number more than %d",
                     href, XML_MAX_INCLUDE_DEPTH, XML_MAX_INCLUDES);
    } else if (load->bytes_left < 0) {
        return;
    } else if (!is_missing(path)) {
        load->includes_left--;
        read_document(load, path, document->depth + 1);
    } else if (fallback != NULL) {
        read_elements(document, fallback->children);
    } else {
        findings_add(load->findings, FINDING_ERROR, origin,
                     "cannot include %s: there is no such file, and no fallback", href);
    }
}

/* Hadoop takes a <property> wherever it stands, and passes over all that it does not know. */
static void read_elements(Document *document, const xmlNode *first)
{
    for (const xmlNode *node = first; node != NULL; node = node->next) {
        if (node->type == XML_ENTITY_REF_NODE) {
            read_elements(document, entity_nodes(document, node));
        } else if (is_element(node, "include")) {
            read_include(document, node);
        } else if (is_element(node, "property")) {
            read_property(document, node);
            read_elements(document, node->children);
        } else if (is_element(node, "name") && !is_element(node->parent, "property")) {
            g_autofree char *name = text_of(document, node->children);
            findings_add(document->load->findings, FINDING_WARNING, origin_of(document, node),
                         "%s: ignored, because it is not inside a <property>", g_strstrip(name));
        } else if (node->type == XML_ELEMENT_NODE) {
            read_elements(document, node->children);
        }
    }
}

/* Only the first error says what is wrong; the rest follow from it. */
static void on_xml_error(void *user_data, const xmlError *problem)
{
    Document *document = ((xmlParserCtxt *)user_data)->_private;
    if (problem->level >= XML_ERR_ERROR && problem->code != XML_WAR_NS_URI &&
        !document->malformed) {
        document->malformed = true;
        g_autofree char *cause = g_strstrip(g_strdup(problem->message));
        findings_add(document->load->findings, FINDING_ERROR,
                     (Origin){document->path, problem->line}, "not well-formed XML: %s", cause);
    }
}

static void parse_document(Document *document, const char *bytes, size_t size)
{
    g_autoptr(xmlParserCtxt) parser = xmlNewParserCtxt();
    parser->_private = document;
    /* The cast is for libxml2 before 2.12, whose handler takes an error that is not const. */
    parser->sax->serror = (xmlStructuredErrorFunc)on_xml_error;
    g_autoptr(xmlDoc) tree = xmlCtxtReadMemory(parser, bytes, (int)size, NULL, NULL,
                                               XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    if (tree == NULL && !document->malformed) {
        findings_add(document->load->findings, FINDING_ERROR, (Origin){document->path, 1},
                     "not well-formed XML: it has no <configuration> element");
    } else if (!document->malformed) {
        read_elements(document, xmlDocGetRootElement(tree));
    }
}

static void read_document(Load *load, const char *path, int depth)
{
    Document document = {.load = load, .path = path, .depth = depth};
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) content = file_read_whole(path, XML_MAX_BYTES, &error);
    if (content == NULL) {
        findings_add(load->findings, FINDING_ERROR, (Origin){path, 0}, "%s", error->message);
    } else if (spend(&document, (int64_t)content->len)) {
        parse_document(&document, content->str, content->len);
    }
}

bool xml_file_read(const char *path, Properties *properties, Findings *findings)
{
    if (is_missing(path)) {
        return false;
    }
    g_autofree char *directory = g_path_get_dirname(path);
    Load load = {directory, properties, findings, XML_MAX_BYTES, XML_MAX_INCLUDES};
    read_document(&load, path, 0);
    return true;
}
