/* The pages' own files. A standby serves them too, so that the UI can say what it is. */
#include "rm/rest/ui/files.h"

#include "rm/rest/ui/ui.h"

#include <string.h>

#define POLICY                                                                  \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static bool send_file(HttpRequest *request, const char *name, GError **error)
{
    for (const HttpAsset *file = UI_FILES; file->name != NULL; file++) {
        if (g_str_equal(file->name, name)) {
            http_set_header(request, "Content-Security-Policy", POLICY);
            http_set_header(request, "X-Frame-Options", "DENY");
            http_set_header(request, "Referrer-Policy", "same-origin");
            http_reply_asset(request, file);
            return true;
        }
    }
    return fail(error, ERROR_NOT_FOUND, "the web UI has no file %s", name);
}

bool ui_go_to_index(HttpRequest *request, void *context G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    http_set_header(request, "Location", "/ui/");
    http_reply_text(request, STATUS_TEMPORARY_REDIRECT, "The web UI is at /ui/\n");
    return true;
}

/* Its links are relative, so that a gateway may serve it below a prefix. They need the slash. */
bool ui_get_index(HttpRequest *request, void *context, GError **error)
{
    const char *target = http_target(request);
    return target[strcspn(target, "?") - 1] == '/' ? send_file(request, "index.html", error)
                                                   : ui_go_to_index(request, context, error);
}

bool ui_get_file(HttpRequest *request, void *context G_GNUC_UNUSED, GError **error)
{
    return send_file(request, http_segment(request, "file"), error);
}

bool ui_get_file_in_folder(HttpRequest *request, void *context G_GNUC_UNUSED, GError **error)
{
    g_autofree char *name =
        g_strconcat(http_segment(request, "folder"), "/", http_segment(request, "file"), NULL);
    return send_file(request, name, error);
}
