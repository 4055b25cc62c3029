/* Splits an SLS file into its objects, and reads the sizes that they may leave out. */
#include "conf/value.h"
#include "conf/xml_file.h"
#include "core/bom.h"
#include "core/hash.h"
#include "sim/sls/internal.h"

#include <string.h>

SlsReader *sls_reader_new(Workload *workload, const Conf *conf)
{
    SlsReader *reader = g_new(SlsReader, 1);
    *reader = (SlsReader){
        .workload = workload,
        .conf = conf,
        .node_size = resource_of(10240, 10),
        .master_size = resource_of(1024, 1),
        .task_size = resource_of(1024, 1),
        .arena = arena_new(),
        .implied = g_array_new(false, false, sizeof(NodeGroup)),
        .implied_hosts = string_table_new(NULL, NULL),
    };
    return reader;
}

void sls_reader_free(SlsReader *reader)
{
    g_hash_table_unref(reader->implied_hosts);
    g_array_unref(reader->implied);
    arena_free(reader->arena);
    g_free(reader);
}

/* The sizes belong to the format, and no daemon reads them, so they are in no settings table. */

static void read_amount(const Properties *properties, const char *name, int64_t *amount,
                        Findings *findings)
{
    const Property *property = properties_find(properties, name);
    if (property == NULL) {
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *text = properties_expand(properties, property->text, &error);
    SettingRow row = {.name = name, .type = TYPE_LONG, .max = RESOURCE_MAX_AMOUNT};
    Value value;
    if (text != NULL && value_parse(&row, text, arena, &value, &error)) {
        *amount = value.integer;
    } else {
        findings_add(findings, FINDING_ERROR, property->origin, "%s: %s", name, error->message);
    }
}

static bool read_sizes(SlsReader *reader, GError **error)
{
    const struct {
        const char *name;
        int64_t *amount;
    } sizes[] = {
        {"yarn.sls.nm.memory.mb", &reader->node_size.amount[RESOURCE_MEMORY]},
        {"yarn.sls.nm.vcores", &reader->node_size.amount[RESOURCE_VCORES]},
        {"yarn.sls.am.container.memory", &reader->master_size.amount[RESOURCE_MEMORY]},
        {"yarn.sls.am.container.vcores", &reader->master_size.amount[RESOURCE_VCORES]},
        {"yarn.sls.container.memory.mb", &reader->task_size.amount[RESOURCE_MEMORY]},
        {"yarn.sls.container.vcores", &reader->task_size.amount[RESOURCE_VCORES]},
    };
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(Properties) properties = properties_new(conf_site_properties(reader->conf));
    const char *directory = conf_directory(reader->conf);
    if (directory != NULL) {
        xml_file_read(arena_printf(reader->arena, "%s/sls-runner.xml", directory), properties,
                      findings);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        read_amount(properties, sizes[i].name, sizes[i].amount, findings);
    }
    const ResourceTypes *types = conf_resource_types(reader->conf);
    for (int type = RESOURCE_FIRST_CUSTOM; type < types->count; type++) {
        g_autofree char *name = g_strconcat("yarn.sls.nm.", types->type[type].name, NULL);
        read_amount(properties, name, &reader->node_size.amount[type], findings);
    }
    reader->has_sizes = true;
    return findings_check(findings, error);
}

/* The objects */

static bool has(const json_t *object, const char *key)
{
    return json_object_get(object, key) != NULL;
}

static bool read_object(SlsReader *reader, json_t *object, GError **error)
{
    if (has(object, "jobID") || has(object, "mapTasks")) {
        return fail(error, ERROR_UNSUPPORTED,
                    "this is a trace of Rumen's; Hadoop's rumen2sls.sh makes one that Weft reads");
    }
    if (has(object, "workloads")) {
        return fail(error, ERROR_UNSUPPORTED,
                    "this is SLS's SYNTH format, which Weft does not read; its own format has "
                    "ranges and rates");
    }
    g_autoptr(Arena) arena = arena_new();
    if (has(object, "rack") || has(object, "nodes")) {
        return sls_read_rack(reader, object, arena, error);
    }
    size_t counts = (size_t)has(object, "num.nodes") + (size_t)has(object, "num.racks");
    bool is_job = counts == 0 || json_object_size(object) > counts;
    return sls_read_node_count(reader, object, error) &&
           (!is_job || sls_read_job(reader, object, arena, error));
}

typedef struct {
    const char *at;
    const char *end;
    size_t line;
} Cursor;

static void advance(Cursor *cursor, size_t bytes)
{
    for (; bytes > 0; bytes--) {
        cursor->line += *cursor->at++ == '\n';
    }
}

/* False at the end. */
static bool skip_spaces(Cursor *cursor)
{
    while (cursor->at < cursor->end && g_ascii_isspace(*cursor->at)) {
        advance(cursor, 1);
    }
    return cursor->at < cursor->end;
}

/* On failure the cursor's line is that of the mistake, or of the object that has it. */
static bool read_next(SlsReader *reader, Cursor *cursor, GError **error)
{
    if (*cursor->at != '{') {
        return fail(error, ERROR_INVALID,
                    "an object should begin here: they follow each other with no commas, and are "
                    "in no list");
    }
    json_error_t report;
    size_t size = MIN((size_t)(cursor->end - cursor->at), INT_MAX); /* jansson counts in an int */
    json_auto_t *object =
        json_loadb(cursor->at, size, JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &report);
    if (object == NULL) {
        cursor->line += (size_t)MAX(report.line - 1, 0);
        return fail(error, ERROR_INVALID, "this is not JSON: %s", report.text);
    }
    if (!read_object(reader, object, error)) {
        return false;
    }
    advance(cursor, (size_t)report.position);
    return true;
}

bool sls_read(SlsReader *reader, const char *path, const char *text, size_t size, GError **error)
{
    if (!reader->has_sizes && !read_sizes(reader, error)) {
        return false;
    }
    Cursor cursor = {text, text + size, 1};
    advance(&cursor, bom_size(text, size));
    while (skip_spaces(&cursor)) {
        if (!read_next(reader, &cursor, error)) {
            g_prefix_error(error, "%s:%zu: ", path, cursor.line);
            return false;
        }
    }
    return true;
}
