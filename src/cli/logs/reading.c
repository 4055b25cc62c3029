#include "cli/logs/reading.h"

#include "cli/logs/absent.h"
#include "cli/logs/archive.h"
#include "cli/logs/fetch.h"
#include "cli/logs/listing.h"
#include "cli/logs/survey.h"
#include "cli/message.h"
#include "cli/report.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <inttypes.h>
#include <string.h>

enum {
    LEAST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 1000,
    THOROUGH_EVERY_MS = 5000,  /* and no oftener than ten times what such a round takes */
    LAST_WORDS_MS = 30 * 1000, /* for which containers are followed past their application's end */
};

typedef struct {
    Remote *remote;
    Wish *wish;
    Page *page;
    Inventory *inventory;
    Survey *survey;
    Archive *archive;    /* NULL if nothing is uploaded */
    GPtrArray *troubles; /* of the last scan of the uploads */
    bool has_losses;     /* which have been told */
    bool has_news;       /* in this round */

    /* What the ResourceManager last said. */
    GError *unknown; /* why it tells nothing of the application */
    char *user;
    int64_t start_time;
    bool is_over;
    Pb__LogState log_state; /* 0 if it does not say */
} Reading;

/* ---- The ResourceManager ---- */

/* Its logs may well outlast its memory, or be readable while it is down. */
static bool ask_for_report(Reading *reading, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_clear_error(&reading->unknown);
    const Pb__AppReport *report =
        remote_app_report(reading->remote, arena, reading->wish->app, &reading->unknown);
    if (report == NULL) {
        ErrorCode code = error_code(reading->unknown);
        reading->is_over = true;
        reading->log_state = 0;
        if (code != ERROR_NO_SUCH_APP && (code != ERROR_UNREACHABLE || reading->wish->follows)) {
            g_propagate_error(error, g_steal_pointer(&reading->unknown));
            return false;
        }
        return true;
    }
    g_free(reading->user);
    reading->user = g_strdup(report->user);
    reading->start_time = MAX(report->start_time, 0);
    reading->is_over = report_app_is_over(report);
    reading->log_state = report->has_log_state ? report->log_state : 0;
    return true;
}

static void want_master(Reading *reading, ContainerId master)
{
    if (reading->wish->masters && !inventory_wants_container(reading->inventory, master)) {
        g_array_append_val(reading->wish->selection.ids, master);
    }
}

/* Attempts tell where containers' ids begin. A master that no one remembers is number 1. */
static void ask_for_attempts(Reading *reading)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__AppRequest *request = proto_new(arena, app_request);
    request->app = app_id_to_proto(arena, reading->wish->app);
    const Pb__AttemptsReply *reply =
        reading->unknown == NULL
            ? remote_call(reading->remote, arena, "getApplicationAttempts", request, NULL)
            : NULL;
    GArray *numbers = reading->wish->selection.numbers;
    if (reply == NULL && reading->wish->masters) {
        g_array_append_vals(numbers, &(int64_t){1}, 1);
    }
    for (size_t i = 0; i < (reply != NULL ? reply->n_attempts : 1); i++) {
        ContainerId id = {.attempt = {reading->wish->app, 1}};
        if (reply != NULL &&
            container_id_from_proto(reply->attempts[i]->master_container, &id, NULL)) {
            want_master(reading, id);
        } else if (reply != NULL) {
            attempt_id_from_proto(reply->attempts[i]->id, &id.attempt, NULL);
        }
        survey_hint(reading->survey, id);
        for (guint k = 0; k < numbers->len; k++) {
            id.number += g_array_index(numbers, int64_t, k) - container_number(id);
            survey_hint(reading->survey, id);
        }
    }
}

/* ---- Showing ---- */

static void tell_of_loss(Reading *reading, const Log *log, const char *cause)
{
    if (reading->page->failure == 0) {
        fflush(reading->page->out);
        message_print("%s/%s: %s", container_id_text(log->container).text, log->name, cause);
        reading->has_losses = true;
    }
}

static void show_upload(Reading *reading, Log *log, const Upload *upload)
{
    const LogPart *part = upload->part;
    Edition *edition = history_place_part(&log->history, part);
    if (edition->shown < part->offset && reading->page->tail_lines < 0) {
        g_autofree char *gap = g_strdup_printf(
            "%" PRId64 " bytes are missing here, since only a node's newest uploads are kept",
            part->offset - edition->shown);
        tell_of_loss(reading, log, gap);
    }
    int64_t end = part->offset + part->size;
    int64_t start = page_first_wanted(reading->page, MAX(edition->shown, part->offset), end);
    g_autoptr(GError) error = NULL;
    if (start < end && !log_archive_copy(reading->archive, upload, start - part->offset, page_write,
                                         reading->page, &error)) {
        tell_of_loss(reading, log, error->message);
    }
    edition->shown = MAX(edition->shown, end);
}

static void show_from_node(Reading *reading, Log *log)
{
    LogNode *node = g_steal_pointer(&log->node);
    if (node == NULL || node->trouble != NULL || log->listed_size == log->fetched_size) {
        return;
    }
    reading->has_news = true;
    if (fetch_log(reading->remote, node, log, reading->page, &log->trouble)) {
        log->fetched_size = log->listed_size;
    } else if (error_code(log->trouble) == ERROR_UNREACHABLE) {
        node->trouble = g_steal_pointer(&log->trouble);
    }
}

static void show_log(Reading *reading, Log *log)
{
    GArray *uploads = log->uploads;
    page_begin(reading->page, log);
    if (uploads->len > 0) {
        g_clear_error(&log->trouble); /* the node no longer has it, for this good reason */
        /* The node may still have a beginning whose upload is gone. */
        if (log->history.editions == NULL && g_array_index(uploads, Upload, 0).part->offset > 0) {
            show_from_node(reading, log);
        }
    }
    for (guint i = 0; i < uploads->len; i++) {
        if (g_array_index(uploads, Upload, i).part->size > 0) {
            show_upload(reading, log, &g_array_index(uploads, Upload, i));
        }
    }
    g_array_set_size(uploads, 0);
    show_from_node(reading, log);
    page_end(reading->page);
}

/* Returns whether a log that its node had listed could not be had there. */
static bool show_logs(Reading *reading)
{
    bool any_slipped = false;
    Log *log = NULL;
    inventory_for_each (reading->inventory, log) {
        if (reading->page->failure == 0) {
            show_log(reading, log);
            any_slipped |= log->trouble != NULL;
        }
    }
    return any_slipped;
}

/* ---- Rounds ---- */

static void scan_uploads(Reading *reading)
{
    g_ptr_array_set_size(reading->troubles, 0);
    if (reading->archive != NULL) {
        log_archive_scan(reading->archive, reading->inventory, reading->troubles);
    }
}

static bool asks_nodes(const Reading *reading)
{
    return reading->log_state != PB__LOG_STATE__LOG_SUCCEEDED &&
           (reading->unknown == NULL || error_code(reading->unknown) != ERROR_UNREACHABLE);
}

static bool run_round(Reading *reading, bool thorough, GError **error)
{
    Log *log = NULL;
    inventory_for_each (reading->inventory, log) {
        g_clear_error(&log->trouble);
    }
    if (thorough || reading->wish->masters) {
        ask_for_attempts(reading);
    }
    if (asks_nodes(reading)) {
        if (thorough && !survey_find_nodes(reading->survey, error)) {
            return false;
        }
        survey_run(reading->survey, thorough);
    }
    if (thorough) {
        scan_uploads(reading);
    }
    if (reading->wish->lists) {
        (reading->wish->as_json ? listing_print_json : listing_print)(reading->inventory);
    } else if (show_logs(reading)) {
        scan_uploads(reading);
        show_logs(reading);
    }
    reading->page->tail_lines = -1;
    return true;
}

static bool follow(Reading *reading, GError **error)
{
    Loop *loop = reading->remote->loop;
    client_set_patience(reading->remote->client, patience_of_master(reading->remote->conf));
    int64_t news_time = loop_now(loop);
    int64_t thorough_time = 0;
    int64_t live_time = news_time; /* when the application was last known to run */
    while (reading->page->failure == 0) {
        int64_t start = loop_now(loop);
        bool thorough = reading->is_over || start >= thorough_time;
        reading->has_news = false;
        if (!run_round(reading, thorough, error)) {
            return false;
        }
        bool may_write = asks_nodes(reading) && survey_saw_activity(reading->survey);
        if (reading->is_over && (!may_write || start - live_time > LAST_WORDS_MS)) {
            break;
        }
        int64_t now = loop_now(loop);
        thorough_time = thorough ? now + MAX(THOROUGH_EVERY_MS, 10 * (now - start)) : thorough_time;
        news_time = reading->has_news ? now : news_time;
        live_time = reading->is_over ? live_time : now;
        remote_pause(reading->remote,
                     CLAMP((now - news_time) / 4, LEAST_PAUSE_MS, LONGEST_PAUSE_MS), &(int){0});
        if (!ask_for_report(reading, error)) {
            return false;
        }
    }
    return true;
}

/* ---- The outcome ---- */

/* Whether its node has let it go since listing it, and the uploads have all that was listed. */
static bool has_merely_moved(const Log *log)
{
    const Edition *last = log->history.last_uploaded;
    return error_code(log->trouble) == ERROR_NOT_FOUND && last != NULL &&
           last->uploaded >= log->listed_size;
}

static bool tell_of_troubles(Reading *reading)
{
    GPtrArray *troubles = reading->troubles;
    if (asks_nodes(reading)) {
        survey_list_troubles(reading->survey, troubles);
    }
    if (reading->inventory->overflowed) {
        g_ptr_array_add(troubles, g_strdup_printf("there are more than %d logs; choose some with "
                                                  "--container or --file",
                                                  INVENTORY_MAX_LOGS));
    }
    for (guint i = 0; i < troubles->len; i++) {
        message_print("%s", (const char *)troubles->pdata[i]);
    }
    if (asks_nodes(reading)) {
        reading->has_losses |=
            absent_nodes_tell(reading->remote, reading->inventory, reading->start_time);
    }
    Log *log = NULL;
    inventory_for_each (reading->inventory, log) {
        if (log->trouble != NULL && !has_merely_moved(log)) {
            tell_of_loss(reading, log, log->trouble->message);
        }
    }
    if (reading->log_state == PB__LOG_STATE__LOG_FAILED ||
        reading->log_state == PB__LOG_STATE__LOG_TIME_OUT) {
        message_print("not every node has uploaded its logs, so some may be missing");
    } else if (reading->unknown != NULL && !asks_nodes(reading) &&
               g_tree_nnodes(reading->inventory->logs) > 0) {
        message_print("no ResourceManager answers, so only uploaded logs are shown");
    }
    return troubles->len > 0 || reading->has_losses;
}

static bool explain_absence(const Reading *reading, GError **error)
{
    const Wish *wish = reading->wish;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "found no logs of %s", app_id_text(wish->app).text);
    if (reading->archive != NULL) {
        g_string_append_printf(text, "%s in %s", asks_nodes(reading) ? " on the nodes, nor" : "",
                               log_archive_usual_place(reading->archive));
    }
    if (reading->unknown != NULL && !asks_nodes(reading)) {
        g_string_append_printf(text, ", and %s", reading->unknown->message);
    } else if (reading->unknown != NULL) {
        g_string_append(text, "\nThe ResourceManager does not know it. If it was another user's, "
                              "name them with --owner.");
    } else if (wish->selection.has_containers || wish->selection.patterns->len > 0) {
        g_string_append(text, "\nNone fits the options. With only --list, it shows what there is.");
    } else if (!reading->is_over) {
        g_string_append(text, "\n`weft why` says what it waits for, and --follow waits with it.");
    } else if (reading->archive == NULL) {
        g_string_append_printf(
            text, "\nWithout %s, logs last only for %s, and as long as their node.",
            setting_name(SETTING_LOG_AGGREGATION), setting_name(SETTING_NM_LOG_RETAIN_SECS));
    } else {
        g_string_append_printf(text,
                               "\nIt ran no container, its logs have had their time, or the "
                               "nodes have another %s.",
                               setting_name(SETTING_LOG_REMOTE_DIR));
    }
    return fail(error, ERROR_NOT_FOUND, "%s", text->str);
}

static bool read_all(Reading *reading, bool *is_whole, GError **error)
{
    const Wish *wish = reading->wish;
    const Conf *conf = reading->remote->conf;
    if (!ask_for_report(reading, error)) {
        return false;
    }
    if (reading->log_state != PB__LOG_STATE__LOG_DISABLED ||
        conf_bool(conf, SETTING_LOG_AGGREGATION)) {
        const char *owner = wish->owner != NULL ? wish->owner : reading->user;
        reading->archive = log_archive_new(remote_fs_access(reading->remote),
                                           owner != NULL ? owner : client_user(), wish->app);
    }
    for (guint i = 0; i < wish->selection.ids->len; i++) {
        survey_hint(reading->survey, g_array_index(wish->selection.ids, ContainerId, i));
    }
    if (!(wish->follows ? follow(reading, error) : run_round(reading, true, error))) {
        return false;
    }
    if (reading->page->failure != 0) {
        return true;
    }
    fflush(reading->page->out);
    *is_whole = !tell_of_troubles(reading);
    return g_tree_nnodes(reading->inventory->logs) > 0 || !*is_whole ||
           explain_absence(reading, error);
}

bool reading_run(Remote *remote, Wish *wish, Page *page, bool *is_whole, GError **error)
{
    g_autoptr(Inventory) inventory = inventory_new(wish->app, &wish->selection);
    g_autoptr(GPtrArray) troubles = g_ptr_array_new_with_free_func(g_free);
    Reading reading = {
        .remote = remote,
        .wish = wish,
        .page = page,
        .inventory = inventory,
        .survey = survey_new(remote, inventory),
        .troubles = troubles,
    };
    loop_allow_stalls(remote->loop); /* a pager may hold the output for as long as it likes */
    bool succeeded = read_all(&reading, is_whole, error);
    survey_free(reading.survey);
    g_clear_pointer(&reading.archive, log_archive_free);
    g_clear_error(&reading.unknown);
    g_free(reading.user);
    return succeeded;
}
