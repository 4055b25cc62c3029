#include "rm/host_list.h"

#include "core/hash.h"
#include "os/log.h"
#include "rm/list_file.h"

#include <libxml/parser.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlParserCtxt, xmlFreeParserCtxt)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

struct HostList {
    GHashTable *entries; /* a name in lower case -> HostEntry */
};

HostList *host_list_new_empty(void)
{
    HostList *list = g_new(HostList, 1);
    list->entries = string_table_new(g_free, g_free);
    return list;
}

void host_list_free(HostList *list)
{
    if (list != NULL) {
        g_hash_table_unref(list->entries);
        g_free(list);
    }
}

/* As in Hadoop, a word that is no host is an entry all the same: the list is not empty for it. */
static void add_hosts(HostList *list, const ListLine *line, HostEntry entry)
{
    for (const char *const *name = line->words; *name != NULL; name++) {
        if (!list_file_is_host(*name)) {
            log_warn("%s:%d: '%.300s' is not a host's name or address, and matches no node",
                     line->path, line->number, *name);
        }
        if (**name != '\0') {
            g_hash_table_insert(list->entries, g_ascii_strdown(*name, -1),
                                g_memdup2(&entry, sizeof entry));
        }
    }
}

static void add_line(const ListLine *line, void *list)
{
    add_hosts(list, line, (HostEntry){0});
}

static bool is_element(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

/* The trimmed text of the first child called `name`, or NULL. The caller frees it. */
static char *child_text(const xmlNode *parent, const char *name)
{
    for (const xmlNode *child = parent->children; child != NULL; child = child->next) {
        if (is_element(child, name)) {
            xmlChar *content = xmlNodeGetContent(child);
            char *text = g_strstrip(g_strdup(content != NULL ? (const char *)content : ""));
            xmlFree(content);
            return text;
        }
    }
    return NULL;
}

static bool add_host_element(HostList *list, const char *path, const xmlNode *host, GError **error)
{
    g_autofree char *names = child_text(host, "name");
    g_autofree char *timeout = child_text(host, "timeout");
    if (names == NULL) {
        return fail(error, ERROR_CONFIG, "%s:%ld: <host> has no <name>", path, xmlGetLineNo(host));
    }
    bool has_timeout = timeout != NULL && timeout[0] != '\0';
    gint64 seconds = 0;
    if (has_timeout &&
        !g_ascii_string_to_signed(timeout, 10, INT32_MIN, INT32_MAX, &seconds, NULL)) {
        return fail(error, ERROR_CONFIG, "%s:%ld: the timeout '%s' is not a number of seconds",
                    path, xmlGetLineNo(host), timeout);
    }
    g_auto(GStrv) split = g_strsplit_set(names, ", \t\r\n", -1);
    const ListLine line = {path, (int)xmlGetLineNo(host), (const char *const *)split};
    add_hosts(list, &line, (HostEntry){has_timeout, (int32_t)seconds});
    return true;
}

/* libxml2 refuses a document that is more than 256 elements deep, which bounds this recursion. */
static bool add_hosts_among(HostList *list, const char *path, const xmlNode *first, GError **error)
{
    for (const xmlNode *node = first; node != NULL; node = node->next) {
        bool added = is_element(node, "host") ? add_host_element(list, path, node, error)
                                              : add_hosts_among(list, path, node->children, error);
        if (!added) {
            return false;
        }
    }
    return true;
}

static bool parse_xml(HostList *list, const char *path, const GString *text, GError **error)
{
    if (strspn(text->str, " \t\r\n") == text->len) {
        return true;
    }
    g_autoptr(xmlParserCtxt) parser = xmlNewParserCtxt();
    g_autoptr(xmlDoc) document = xmlCtxtReadMemory(parser, text->str, (int)text->len, path, NULL,
                                                   XML_PARSE_NONET | XML_PARSE_NOERROR |
                                                       XML_PARSE_NOWARNING | XML_PARSE_BIG_LINES);
    if (document == NULL) {
        const xmlError *cause = xmlCtxtGetLastError(parser);
        g_autofree char *message = g_strdup(cause != NULL ? cause->message : "it is not XML");
        return fail(error, ERROR_CONFIG, "%s:%d: %s", path, cause != NULL ? cause->line : 1,
                    g_strchomp(message));
    }
    if (document->intSubset != NULL) {
        return fail(error, ERROR_CONFIG, "%s: a host file may not have a DOCTYPE", path);
    }
    return add_hosts_among(list, path, xmlDocGetRootElement(document), error);
}

HostList *host_list_parse(const char *path, const GString *text, GError **error)
{
    g_autoptr(HostList) list = host_list_new_empty();
    g_autofree char *lower_path = g_ascii_strdown(path, -1);
    bool parsed = g_str_has_suffix(lower_path, ".xml")
                      ? parse_xml(list, path, text, error)
                      : list_file_parse(path, text, add_line, list, error);
    return parsed ? g_steal_pointer(&list) : NULL;
}

HostList *host_list_load(const char *path, GError **error)
{
    if (path[0] == '\0') {
        return host_list_new_empty();
    }
    g_autoptr(GString) text = list_file_read(path, error);
    return text != NULL ? host_list_parse(path, text, error) : NULL;
}

bool host_list_is_empty(const HostList *list)
{
    return g_hash_table_size(list->entries) == 0;
}

static const HostEntry *find_name(const HostList *list, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(list->entries, lower);
}

const HostEntry *host_list_find(const HostList *list, const char *host, const char *ip)
{
    const HostEntry *entry = find_name(list, host);
    return entry != NULL ? entry : find_name(list, ip);
}
