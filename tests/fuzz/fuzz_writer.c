/* Whatever text the writer is given, its JSON and its XML are well formed. */
#include "fuzz.h"
#include "http/writer.h"

#include <jansson.h>
#include <libxml/parser.h>

static Writer *document_of(Format format, const char *text)
{
    Writer *writer = writer_new(format);
    writer_bare_document(writer, "root");
    writer_string(writer, "text", text);
    writer_finish(writer);
    return writer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);

    g_autoptr(Writer) json = document_of(FORMAT_JSON, text);
    json_auto_t *parsed = json_loads(writer_output(json)->str, 0, NULL);
    g_assert_nonnull(parsed);
    if (g_utf8_validate(text, -1, NULL)) {
        g_assert_cmpstr(json_string_value(json_object_get(parsed, "text")), ==, text);
    }

    g_autoptr(Writer) xml = document_of(FORMAT_XML, text);
    xmlDoc *document = xmlReadDoc((const xmlChar *)writer_output(xml)->str, NULL, NULL, 0);
    g_assert_nonnull(document);
    xmlFreeDoc(document);
    return 0;
}
