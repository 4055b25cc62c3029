#include "cli/waits.h"

#include "cli/members.h"
#include "cli/print.h"
#include "cli/units.h"

#include <inttypes.h>
#include <stdio.h>

/* Hadoop's ResourceManager lacks the first route, but its report has the same outline. */
json_t *waits_fetch(Remote *remote, AppId app, GError **error)
{
    g_autofree char *reasons = g_strdup_printf("weft/apps/%s/why", app_id_text(app).text);
    g_autofree char *report = g_strdup_printf("cluster/apps/%s", app_id_text(app).text);
    g_autoptr(GError) cause = NULL;
    json_auto_t *reply = rest_get(remote, reasons, &cause);
    if (reply == NULL && error_code(cause) == ERROR_NOT_FOUND) {
        g_clear_error(&cause);
        reply = rest_get(remote, report, &cause);
    }
    if (reply == NULL) {
        cause->code = error_code(cause) == ERROR_NOT_FOUND ? ERROR_NO_SUCH_APP : cause->code;
        if (error_code(cause) == ERROR_NO_SUCH_APP) {
            remote_advise(cause);
        }
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (!json_is_object(json_object_get(reply, "app"))) {
        g_set_error(error, WEFT_ERROR, ERROR_FAILED, "the ResourceManager sent no report");
        return NULL;
    }
    return json_incref(json_object_get(reply, "app"));
}

static void print_wait(const json_t *wait)
{
    bool is_master = member_is_true(wait, "master");
    int64_t count = is_master ? 1 : member_int(wait, "count");
    g_autoptr(GString) heading = g_string_new("Its master (");
    const char *grows = member_text(wait, "increaseOf");
    if (*grows != '\0') {
        g_string_printf(heading, "An increase of %s (by ", grows);
    } else if (!is_master) {
        g_string_printf(heading, "%" PRId64 " container%s at priority %" PRId64 " (", count,
                        plural(count), member_int(wait, "priority"));
    }
    append_json_size(heading, json_object_get(wait, "size"));
    const char *label = member_text(wait, "label");
    const char *partition = member_text(wait, "partition");
    if (*label != '\0') {
        g_string_append_printf(heading, "; label %s", label);
    }
    if (*partition != '\0' && !g_str_equal(partition, label)) {
        g_string_append_printf(heading, "; partition %s", partition);
    }
    g_string_append(heading, count == 1 ? ") waits:" : ") wait:");
    g_autoptr(GString) line = g_string_new("\n");
    line_append(line, TONE_WAITING, heading->str);
    puts(line->str);
    print_lines("  ", member_text(wait, "text"));
}

void waits_print(const json_t *app)
{
    const json_t *waits = json_object_get(app, "waits");
    int64_t unexplained = member_int(app, "pendingContainers");
    for (size_t i = 0; i < json_array_size(waits); i++) {
        print_wait(json_array_get(waits, i));
        unexplained -= CLAMP(member_int(json_array_get(waits, i), "count"), 0, MAX(unexplained, 0));
    }
    if (unexplained > 0) {
        printf("\nLess urgent asks, for %" PRId64 " more, are not shown.\n", unexplained);
    }
}
