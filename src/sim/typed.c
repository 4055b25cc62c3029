#include "sim/typed.h"

#include "conf/spelling.h"
#include "conf/value.h"
#include "core/bom.h"
#include "sim/quantities.h"
#include "sim/words.h"

#include <string.h>

enum {
    NODE_VCORES = 8, /* where a size leaves them out; Hadoop's default too */
};

typedef struct {
    Workload *workload;
    int line;
    Words words;
    bool has_statement;
    Arena *arena;   /* for this line, and those of the application that it is a part of */
    AppGroup app;   /* that is open for tasks, */
    int app_line;   /* unless this is 0 */
    GArray *groups; /* of TaskGroup: its tasks so far */
} Typed;

/* ---- The words of a line. A getter leaves its result alone if the key is not there. ---- */

static bool is_word(const char *typed, const char *known)
{
    return g_ascii_strcasecmp(typed, known) == 0;
}

static const char *get_text(const Typed *typed, const char *key)
{
    for (int i = 0; i < typed->words.count; i++) {
        const Word *word = &typed->words.word[i];
        if (word->key != NULL && is_word(word->key, key)) {
            return word->value;
        }
    }
    return NULL;
}

/* One of the words after the first that stand alone, from 1; or NULL. */
static const char *get_operand(const Typed *typed, int place)
{
    for (int i = 1; i < typed->words.count; i++) {
        if (typed->words.word[i].key == NULL && --place == 0) {
            return typed->words.word[i].value;
        }
    }
    return NULL;
}

static bool blame(const char *key, GError **error)
{
    g_prefix_error(error, "%s: ", key);
    return false;
}

static bool get_value(const Typed *typed, const char *key, QuantityReader *read, int64_t *value,
                      GError **error)
{
    const char *text = get_text(typed, key);
    return text == NULL || read(text, value, error) || blame(key, error);
}

/* For a reader whose values fit. */
static bool get_int(const Typed *typed, const char *key, QuantityReader *read, int32_t *value,
                    GError **error)
{
    int64_t wide = *value;
    bool is_read = get_value(typed, key, read, &wide, error);
    *value = (int32_t)wide;
    return is_read;
}

static bool get_times(const Typed *typed, const char *key, Range *range, GError **error)
{
    const char *text = get_text(typed, key);
    return text == NULL || quantity_range(text, quantity_time, range, error) || blame(key, error);
}

static bool get_size(const Typed *typed, const char *key, int64_t vcores, const Resource **size,
                     GError **error)
{
    const char *text = get_text(typed, key);
    if (text == NULL) {
        return true;
    }
    Resource read = resource_of(0, vcores);
    if (!quantity_size(text, typed->workload, &read, error)) {
        return blame(key, error);
    }
    *size = arena_memdup(typed->arena, &read, sizeof read);
    return true;
}

static const char *const *get_list(const Typed *typed, const char *key, const char *separators)
{
    const char *text = get_text(typed, key);
    return text != NULL ? value_split(text, separators, typed->arena) : NULL;
}

static bool require(const Typed *typed, const char *key, const char *example, GError **error)
{
    return get_text(typed, key) != NULL ||
           fail(error, ERROR_INVALID, "%s is missing, as in %s=%s", key, key, example);
}

static bool exclude(const Typed *typed, const char *key, const char *other, GError **error)
{
    return get_text(typed, key) == NULL || get_text(typed, other) == NULL ||
           fail(error, ERROR_INVALID, "give %s or %s, but not both", key, other);
}

/* ---- Statements ---- */

static bool read_version(Typed *typed, GError **error)
{
    int64_t version = 0;
    if (typed->has_statement) {
        return fail(error, ERROR_INVALID, "weft-workload must come first");
    }
    return quantity_count(get_operand(typed, 1), &version, error) &&
           (version == TYPED_VERSION ||
            fail(error, ERROR_UNSUPPORTED, "the workload is of version %d, and this Weft reads %d",
                 (int)version, TYPED_VERSION));
}

static bool read_label(Typed *typed, GError **error)
{
    const char *kind = get_operand(typed, 2);
    const WorkloadLabel label = {get_operand(typed, 1), kind != NULL && is_word(kind, "shared")};
    if (kind != NULL && !label.is_shared && !is_word(kind, "exclusive")) {
        return fail(error, ERROR_INVALID, "a label is shared or exclusive, not \"%.40s\"", kind);
    }
    return workload_add_label(typed->workload, &label, error);
}

static bool read_nodes(Typed *typed, GError **error)
{
    NodeGroup nodes = {
        .name = get_text(typed, "name"),
        .rack = get_text(typed, "rack"),
        .labels = get_list(typed, "labels", ",&"),
    };
    int64_t count = 0;
    if (!quantity_count(get_operand(typed, 1), &count, error) ||
        !require(typed, "size", "64G,16", error) ||
        !get_size(typed, "size", NODE_VCORES, &nodes.size, error) ||
        !get_int(typed, "racks", quantity_count, &nodes.racks, error) ||
        !get_value(typed, "joins", quantity_time, &nodes.joins_ms, error) ||
        !get_value(typed, "lost", quantity_time, &nodes.lost_ms, error)) {
        return false;
    }
    if (get_text(typed, "lost") != NULL && nodes.lost_ms == 0) {
        return fail(error, ERROR_INVALID, "nodes cannot be lost before they have joined");
    }
    nodes.count = (int)count;
    return workload_add_nodes(typed->workload, &nodes, error);
}

/* As many as arrive before `until`, if every gap is the mean one. */
static bool count_copies(AppGroup *app, int64_t until_ms, GError **error)
{
    int64_t two_gaps = app->gap_ms.low + app->gap_ms.high;
    if (two_gaps == 0) {
        return fail(error, ERROR_INVALID, "until needs a rate, or an every above 0");
    }
    if (until_ms <= app->arrives_ms) {
        return fail(error, ERROR_INVALID, "until must be later than at");
    }
    int64_t copies = (2 * (until_ms - app->arrives_ms) + two_gaps - 1) / two_gaps;
    app->copies = (int)MIN(copies, INT32_MAX);
    return true;
}

static bool read_arrivals(const Typed *typed, AppGroup *app, GError **error)
{
    int64_t until_ms = 0;
    app->copies = 1;
    app->is_poisson = get_text(typed, "rate") != NULL;
    if (!exclude(typed, "every", "rate", error) || !exclude(typed, "copies", "until", error) ||
        !get_value(typed, "at", quantity_time, &app->arrives_ms, error) ||
        !get_int(typed, "copies", quantity_count, &app->copies, error) ||
        !get_times(typed, "every", &app->gap_ms, error) ||
        !get_value(typed, "rate", quantity_rate, &app->gap_ms.low, error) ||
        !get_value(typed, "until", quantity_time, &until_ms, error)) {
        return false;
    }
    if (app->is_poisson) {
        app->gap_ms.high = app->gap_ms.low;
    }
    if (get_text(typed, "until") != NULL) {
        return count_copies(app, until_ms, error);
    }
    if (get_text(typed, "copies") == NULL && app->gap_ms.high > 0) {
        return fail(error, ERROR_INVALID, "%s needs copies or until, to say how many there are",
                    app->is_poisson ? "rate" : "every");
    }
    return app->copies > 0 || fail(error, ERROR_INVALID, "copies must be at least 1");
}

static bool read_app(Typed *typed, GError **error)
{
    const char *master = get_text(typed, "master");
    AppGroup *app = &typed->app;
    *app = (AppGroup){
        .name = get_operand(typed, 1),
        .user = get_text(typed, "user"),
        .user_groups = get_list(typed, "groups", ","),
        .queue = get_text(typed, "queue"),
        .label = get_text(typed, "label"),
        .has_priority = get_text(typed, "priority") != NULL,
        .is_unmanaged = master != NULL && is_word(master, "none"),
        .master_label = get_text(typed, "master-label"),
    };
    typed->app_line = typed->line;
    return read_arrivals(typed, app, error) &&
           get_int(typed, "priority", quantity_integer, &app->priority, error) &&
           (app->is_unmanaged || get_size(typed, "master", 1, &app->master_size, error)) &&
           get_value(typed, "startup", quantity_time, &app->startup_ms, error) &&
           get_value(typed, "lasts", quantity_time, &app->lasts_ms, error) &&
           workload_check_apps(typed->workload, app, error);
}

static bool read_tasks(Typed *typed, GError **error)
{
    if (typed->app_line == 0) {
        return fail(error, ERROR_INVALID, "tasks must follow the line of their app");
    }
    GArray *groups = typed->groups;
    TaskGroup tasks = {
        .stage = groups->len > 0 ? g_array_index(groups, TaskGroup, groups->len - 1).stage : 0,
        .label = get_text(typed, "label"),
        .places = get_list(typed, "prefer", ","),
    };
    tasks.stage += is_word(typed->words.word[0].value, "then");
    bool is_read = quantity_range(get_operand(typed, 1), quantity_count, &tasks.count, error) &&
                   require(typed, "size", "2G,1", error) && require(typed, "time", "30s", error) &&
                   get_size(typed, "size", 1, &tasks.size, error) &&
                   get_times(typed, "time", &tasks.duration_ms, error) &&
                   get_int(typed, "priority", quantity_integer, &tasks.priority, error) &&
                   get_value(typed, "after", quantity_time, &tasks.delay_ms, error) &&
                   workload_check_tasks(typed->workload, &tasks, error);
    g_array_append_val(groups, tasks);
    return is_read;
}

typedef struct {
    const char *name;
    bool (*read)(Typed *typed, GError **error);
    const char *needs; /* its first operand; NULL if it may have none */
    int most_operands;
    const char *const *keys;
} Statement;

static const char *const NO_KEYS[] = {NULL};
static const char *const NODE_KEYS[] = {"size",   "name",  "rack", "racks",
                                        "labels", "joins", "lost", NULL};
static const char *const APP_KEYS[] = {"queue",  "user",         "groups",  "priority", "label",
                                       "at",     "copies",       "every",   "rate",     "until",
                                       "master", "master-label", "startup", "lasts",    NULL};
static const char *const TASK_KEYS[] = {"size",   "time",  "priority", "label",
                                        "prefer", "after", NULL};

static const Statement STATEMENTS[] = {
    {"weft-workload", read_version, "a version", 1, NO_KEYS},
    {"label", read_label, "a name", 2, NO_KEYS},
    {"nodes", read_nodes, "their number", 1, NODE_KEYS},
    {"app", read_app, NULL, 1, APP_KEYS},
    {"tasks", read_tasks, "their number", 1, TASK_KEYS},
    {"then", read_tasks, "the number of tasks", 1, TASK_KEYS},
};

/* ---- Lines ---- */

static const Statement *find_statement(const Word *first, GError **error)
{
    Spelling spelling = {.typed = first->value};
    for (size_t i = 0; first->key == NULL && i < G_N_ELEMENTS(STATEMENTS); i++) {
        if (is_word(first->value, STATEMENTS[i].name)) {
            return &STATEMENTS[i];
        }
        spelling_offer(&spelling, STATEMENTS[i].name);
    }
    if (spelling.nearest != NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID,
                    "no line begins with \"%.40s\"; did you mean %s?", first->value,
                    spelling.nearest);
    } else {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID,
                    "a line begins with nodes, label, app, tasks or then, not with \"%.40s%s\"",
                    first->key != NULL ? first->key : first->value, first->key != NULL ? "=" : "");
    }
    return NULL;
}

static bool check_key(const Typed *typed, const Statement *statement, const Word *word,
                      GError **error)
{
    Spelling spelling = {.typed = word->key};
    for (const char *const *key = statement->keys; *key != NULL; key++) {
        if (is_word(word->key, *key)) {
            return get_text(typed, *key) == word->value ||
                   fail(error, ERROR_INVALID, "%s is given twice", *key);
        }
        spelling_offer(&spelling, *key);
    }
    if (spelling.nearest != NULL) {
        return fail(error, ERROR_INVALID, "%s has no \"%.40s\"; did you mean %s?", statement->name,
                    word->key, spelling.nearest);
    }
    g_autofree char *known = g_strjoinv(", ", (char **)statement->keys);
    return fail(error, ERROR_INVALID, "%s has no \"%.40s\"%s%s", statement->name, word->key,
                *known != '\0' ? ", only " : "", known);
}

static bool check_words(const Typed *typed, const Statement *statement, GError **error)
{
    for (int i = 1; i < typed->words.count; i++) {
        const Word *word = &typed->words.word[i];
        if (word->key != NULL && !check_key(typed, statement, word, error)) {
            return false;
        }
    }
    const char *surplus = get_operand(typed, statement->most_operands + 1);
    if (surplus != NULL) {
        return fail(error, ERROR_INVALID,
                    "\"%.40s\" is not KEY=VALUE; a value with a space needs quotes", surplus);
    }
    return statement->needs == NULL || get_operand(typed, 1) != NULL ||
           fail(error, ERROR_INVALID, "%s must be followed by %s", statement->name,
                statement->needs);
}

/* If it fails, the line to blame is the application's. */
static bool close_app(Typed *typed, GError **error)
{
    if (typed->app_line == 0) {
        return true;
    }
    typed->app.groups = (const TaskGroup *)typed->groups->data;
    typed->app.group_count = typed->groups->len;
    if (!workload_add_apps(typed->workload, &typed->app, error)) {
        typed->line = typed->app_line;
        return false;
    }
    typed->app_line = 0;
    g_array_set_size(typed->groups, 0);
    return true;
}

static bool read_line(Typed *typed, const char *line, size_t size, GError **error)
{
    if (size > TYPED_MAX_LINE) {
        return fail(error, ERROR_LIMIT, "a line may have at most %d bytes", TYPED_MAX_LINE);
    }
    if (!words_split(line, size, typed->arena, &typed->words, error)) {
        return false;
    }
    if (typed->words.count == 0) {
        return true;
    }
    const Statement *statement = find_statement(&typed->words.word[0], error);
    if (statement == NULL) {
        return false;
    }
    if (statement->read != read_tasks) {
        if (!close_app(typed, error)) {
            return false;
        }
        arena_reset(typed->arena); /* which takes this line's words too */
        words_split(line, size, typed->arena, &typed->words, NULL);
    }
    bool is_read = check_words(typed, statement, error) && statement->read(typed, error);
    typed->has_statement = true;
    return is_read;
}

static bool read_lines(Typed *typed, const char *at, const char *end, GError **error)
{
    for (typed->line = 1; at < end; typed->line++) {
        const char *stop = at;
        while (stop < end && *stop != '\n' && *stop != '\r') {
            stop++;
        }
        /* Files that were joined have a byte order mark in the middle. */
        at += bom_size(at, (size_t)(stop - at));
        if (!read_line(typed, at, (size_t)(stop - at), error)) {
            return false;
        }
        at = stop + (end - stop >= 2 && memcmp(stop, "\r\n", 2) == 0 ? 2 : stop < end);
    }
    return close_app(typed, error);
}

bool typed_read(Workload *workload, const char *path, const char *text, size_t size, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(TaskGroup));
    Typed typed = {.workload = workload, .arena = arena, .groups = groups};
    if (!read_lines(&typed, text, text + size, error)) {
        g_prefix_error(error, "%s:%d: ", path, typed.line);
        return false;
    }
    return true;
}
