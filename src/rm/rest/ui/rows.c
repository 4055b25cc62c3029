/* What the UI's lists share. */
#include "rm/rest/ui/ui.h"

void ui_write_amounts(Writer *writer, const ResourceTypes *types, const char *name,
                      const Resource *resource)
{
    writer_array(writer, name);
    for (int type = 0; type < types->count; type++) {
        writer_int(writer, NULL, resource->amount[type]);
    }
    writer_end(writer);
}

bool ui_read_page(const HttpRequest *request, UiPage *page, GError **error)
{
    int64_t offset = 0;
    int64_t limit = UI_MAX_PAGE_ROWS;
    if (!http_query_int(request, "offset", 0, INT32_MAX, &offset, error) ||
        !http_query_int(request, "limit", 1, UI_MAX_PAGE_ROWS, &limit, error)) {
        return false;
    }
    *page = (UiPage){offset, offset + limit};
    return true;
}
