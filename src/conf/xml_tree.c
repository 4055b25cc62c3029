#include "conf/xml_tree.h"

#include "conf/file.h"

#include <errno.h>
#include <libxml/parser.h>
#include <string.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlParserCtxt, xmlFreeParserCtxt)

/* What a file and those that it includes share. */
typedef struct {
    const char *directory; /* of the outermost file */
    Arena *arena;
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

/* An element while its content is read. */
typedef struct {
    GString *text;
    XmlElement **next_child;
} Content;

static void read_document(Load *load, const char *path, int depth, Content *content);
static void read_nodes(Document *document, const xmlNode *first, Content *content);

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

static const char *text_of(Document *document, const xmlNode *first)
{
    XmlElement *unwanted = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    read_nodes(document, first, &(Content){text, &unwanted});
    return arena_strdup(document->load->arena, text->str);
}

static const char *const *read_attributes(Document *document, const xmlNode *node)
{
    Arena *arena = document->load->arena;
    size_t count = 0;
    for (const xmlAttr *each = node->properties; each != NULL; each = each->next) {
        count++;
    }
    const char **pairs = arena_array(arena, const char *, 2 * count + 1);
    const char **at = pairs;
    for (const xmlAttr *each = node->properties; each != NULL; each = each->next) {
        *at++ = arena_strdup(arena, (const char *)each->name);
        *at++ = text_of(document, each->children);
    }
    return pairs;
}

static const char *find_value(const char *const *pairs, const char *name)
{
    while (*pairs != NULL && strcmp(*pairs, name) != 0) {
        pairs += 2;
    }
    return *pairs != NULL ? pairs[1] : NULL;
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

bool xml_is_missing(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static void read_include(Document *document, const xmlNode *element, Content *content)
{
    Load *load = document->load;
    Origin origin = origin_of(document, element);
    const char *href = find_value(read_attributes(document, element), "href");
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
    } else if (!xml_is_missing(path)) {
        load->includes_left--;
        read_document(load, path, document->depth + 1, content);
    } else if (fallback != NULL) {
        read_nodes(document, fallback->children, content);
    } else {
        findings_add(load->findings, FINDING_ERROR, origin,
                     "cannot include %s: there is no such file, and no fallback", href);
    }
}

static void read_element(Document *document, const xmlNode *node, Content *parent)
{
    Arena *arena = document->load->arena;
    XmlElement *element = arena_array(arena, XmlElement, 1);
    g_autoptr(GString) text = g_string_new(NULL);
    read_nodes(document, node->children, &(Content){text, &element->first_child});
    element->name = arena_strdup(arena, (const char *)node->name);
    element->text = arena_strdup(arena, text->str);
    element->attributes = read_attributes(document, node);
    element->origin = origin_of(document, node);
    *parent->next_child = element;
    parent->next_child = &element->next;
}

static void read_nodes(Document *document, const xmlNode *first, Content *content)
{
    for (const xmlNode *node = first; node != NULL; node = node->next) {
        if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE) {
            g_string_append(content->text, (const char *)node->content);
        } else if (node->type == XML_ENTITY_REF_NODE) {
            read_nodes(document, entity_nodes(document, node), content);
        } else if (is_element(node, "include")) {
            read_include(document, node, content);
        } else if (node->type == XML_ELEMENT_NODE) {
            read_element(document, node, content);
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

static void parse_document(Document *document, const char *bytes, size_t size, Content *content)
{
    g_autoptr(xmlParserCtxt) parser = xmlNewParserCtxt();
    parser->_private = document;
    /* The cast is for libxml2 before 2.12, whose handler takes an error that is not const. */
    parser->sax->serror = (xmlStructuredErrorFunc)on_xml_error;
    g_autoptr(xmlDoc) tree = xmlCtxtReadMemory(parser, bytes, (int)size, NULL, NULL,
                                               XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    if (tree == NULL && !document->malformed) {
        findings_add(document->load->findings, FINDING_ERROR, (Origin){document->path, 1},
                     "not well-formed XML: it has no element");
    } else if (!document->malformed) {
        read_nodes(document, xmlDocGetRootElement(tree), content);
    }
}

static void read_document(Load *load, const char *path, int depth, Content *content)
{
    Document document = {.load = load, .path = arena_strdup(load->arena, path), .depth = depth};
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) bytes = file_read_whole(path, XML_MAX_BYTES, &error);
    if (bytes == NULL) {
        findings_add(load->findings, FINDING_ERROR, (Origin){path, 0}, "%s", error->message);
    } else if (spend(&document, (int64_t)bytes->len)) {
        parse_document(&document, bytes->str, bytes->len, content);
    }
}

const XmlElement *xml_tree_read(const char *path, Arena *arena, Findings *findings)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(GString) text = g_string_new(NULL);
    Load load = {directory, arena, findings, XML_MAX_BYTES, XML_MAX_INCLUDES};
    XmlElement *root = NULL;
    read_document(&load, path, 0, &(Content){text, &root});
    return root;
}

bool xml_is(const XmlElement *element, const char *name)
{
    return strcmp(element->name, name) == 0;
}

const char *xml_attribute(const XmlElement *element, const char *name)
{
    return find_value(element->attributes, name);
}
