/* Prints docs/settings.md from the settings tables. `make docs` runs it. */
#include "conf/gaps.h"
#include "conf/resources.h"
#include "queueconf/capacity/settings.h"
#include "queueconf/fair/elements.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char INTRODUCTION[] =
    "# Settings\n\n"
    "<!-- Made from the tables in src/conf and src/queueconf by `make docs`. -->\n\n"
    "Weft reads the settings on this page, and `weft check` names any other that a file has for\n"
    "YARN. [Configuration](configuration.md) says how files and values are read. A setting\n"
    "marked ↻ is read again by `weft refresh`, and by `yarn rmadmin`; any other needs\n"
    "a restart.\n";

static const char *const TYPE_NAMES[] = {
    [TYPE_BOOL] = "flag",
    [TYPE_INT] = "integer",
    [TYPE_LONG] = "integer",
    [TYPE_REAL] = "number",
    [TYPE_TEXT] = "text",
    [TYPE_ACL] = "ACL",
    [TYPE_LIST] = "list",
    [TYPE_CHOICE] = "choice",
    [TYPE_HOST] = "host",
    [TYPE_ADDRESS] = "address",
    [TYPE_DIRECTORIES] = "directories",
    [TYPE_MODE] = "mode",
};

/* `values` are separated by "|". */
static void print_values(const char *values)
{
    g_auto(GStrv) each = g_strsplit(values, "|", -1);
    g_autofree char *joined = g_strjoinv("`, `", each);
    printf(*joined != '\0' ? "`%s`" : "%s", joined);
}

static void print_type(const SettingRow *row)
{
    fputs(TYPE_NAMES[row->type], stdout);
    bool is_number = row->type == TYPE_INT || row->type == TYPE_LONG || row->type == TYPE_REAL;
    if (is_number && row->min > INT32_MIN) {
        printf(" ≥ %" PRId64, row->min);
    }
    if (is_number && row->max != 0) {
        printf(" ≤ %" PRId64, row->max);
    }
}

static void print_row(const SettingRow *row)
{
    printf("| `%s`%s | ", row->name, row->refresh ? " ↻" : "");
    print_type(row);
    fputs(" | ", stdout);
    print_values(row->default_text);
    printf(" | %s", row->help);
    if (row->choices != NULL) {
        fputs(" Values: ", stdout);
        print_values(row->choices);
        putchar('.');
    }
    if (row->old_name != NULL) {
        printf(" Old name: `%s`.", row->old_name);
    }
    puts(" |");
}

static void begin_table(const char *title, const char *remark)
{
    printf("\n## %s\n\n%s\n\n| Setting | Type | Default | Meaning |\n|---|---|---|---|\n", title,
           remark);
}

static void print_rows(const SettingRow *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        print_row(&rows[i]);
    }
}

typedef enum {
    PART_SHARED,
    PART_RESOURCEMANAGER,
    PART_NODEMANAGER,
    PART_SCHEDULER,
    PART_FAIR,
} Part;

static Part part_of(const SettingRow *row)
{
    if (row->fair_only) {
        return PART_FAIR;
    }
    if (row->roles == ROLE_RESOURCEMANAGER) {
        return row->in_scheduler_file ? PART_SCHEDULER : PART_RESOURCEMANAGER;
    }
    return row->roles == ROLE_NODEMANAGER ? PART_NODEMANAGER : PART_SHARED;
}

static void print_part(Part part, const char *title, const char *remark)
{
    begin_table(title, remark);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (part_of(setting_row(setting)) == part) {
            print_row(setting_row(setting));
        }
    }
}

static const char *readers_of(const Gap *gap)
{
    if (gap->roles & ROLE_COMMAND) {
        return "all";
    }
    if (gap->roles == ROLE_DAEMONS) {
        return "both daemons";
    }
    return gap->roles == ROLE_NODEMANAGER ? "NodeManager" : "ResourceManager";
}

static void print_gaps(Severity severity, const char *title, const char *remark)
{
    printf("\n## %s\n\n%s\n\n| Setting | Read by | Harmless values | Otherwise |\n"
           "|---|---|---|---|\n",
           title, remark);
    for (const Gap *gap = GAPS; gap->name != NULL; gap++) {
        if (gap->severity == severity) {
            printf("| `%s` | %s | ", gap->name, readers_of(gap));
            print_values(gap->harmless);
            printf(" | %c%s. |\n", g_ascii_toupper(*gap->consequence), gap->consequence + 1);
        }
    }
}

int main(void)
{
    fputs(INTRODUCTION, stdout);
    print_part(PART_SHARED, "Shared", "In `yarn-site.xml` or `core-site.xml`.");
    print_part(PART_RESOURCEMANAGER, "ResourceManager", "In `yarn-site.xml` or `core-site.xml`.");
    print_part(PART_NODEMANAGER, "NodeManager",
               "In `yarn-site.xml` or `node-resources.xml`. What a node has of a custom type is\n"
               "`" NODE_RESOURCE_PREFIX "TYPE`: a whole number, with an optional unit.");
    begin_table("Each resource type",
                "In `resource-types.xml` or `yarn-site.xml`, after `" RESOURCE_TYPE_PREFIX
                "TYPE.`.");
    print_rows(RESOURCE_SETTINGS, RESOURCE_SETTING_COUNT);
    print_part(PART_SCHEDULER, "Capacity Scheduler",
               "In `capacity-scheduler.xml` or `yarn-site.xml`.");
    begin_table("Each queue of the Capacity Scheduler",
                "After `" CAPACITY_PREFIX "PATH.`, where a path is such as `root.etl.daily`.\n"
                "For one label, `" LABEL_INFIX "LABEL.` goes before `capacity`,\n"
                "`maximum-capacity` or `maximum-am-resource-percent`. A template has these "
                "settings too,\nafter `" MANAGED_TEMPLATE "`, `" FLEXIBLE_TEMPLATE
                "`,\n`" FLEXIBLE_LEAF_TEMPLATE "` or `" FLEXIBLE_PARENT_TEMPLATE "`.");
    print_rows(QUEUE_SETTINGS, QUEUE_SETTING_COUNT);
    print_part(PART_FAIR, "Fair Scheduler", "In `yarn-site.xml`.");
    begin_table(
        "The allocation file",
        "Elements of `<allocations>`, beside `<queue>`, `<user>` and `<queuePlacementPolicy>`.");
    print_rows(FAIR_ELEMENTS, ELEMENT_FIRST_OF_QUEUE);
    begin_table("Each queue of the allocation file",
                "Elements of `<queue>` or `<pool>`, beside more of those and `<reservation>`.");
    print_rows(FAIR_ELEMENTS + ELEMENT_FIRST_OF_QUEUE, ELEMENT_COUNT - ELEMENT_FIRST_OF_QUEUE);
    print_gaps(FINDING_ERROR, "Settings that stop the start",
               "Each asks for protection or isolation that Weft lacks, or would change who gets "
               "what.");
    print_gaps(FINDING_WARNING, "Settings that get a warning",
               "Each turns on something that Weft lacks and can run without.");
    return fflush(stdout) != 0;
}
