#include "nm/launcher/steps.h"

#include "fs/tree.h"
#include "shim/processes.h"

#include <signal.h>
#include <string.h>

enum {
    MAX_SWEEPS = 100,
    SWEEP_PAUSE_US = 10 * 1000,
};

static bool has_variable(pid_t pid, const char *assignment)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
    g_autofree char *variables = NULL;
    size_t size = 0;
    g_file_get_contents(path, &variables, &size, NULL);
    for (size_t at = 0; at < size; at += strlen(variables + at) + 1) {
        if (strcmp(variables + at, assignment) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether it found any. The pidfd is taken first, so a reused id is never signalled. */
static bool sweep(const char *assignment)
{
    bool found = false;
    ProcessTable table;
    process_table_read(&table);
    for (size_t i = 0; i < table.count; i++) {
        g_auto(Fd) process = process_open(table.rows[i].pid);
        found |= has_variable(table.rows[i].pid, assignment) && process_signal(process, SIGKILL);
    }
    process_table_clear(&table);
    return found;
}

bool file_step_take(const FileStep *step, GError **error)
{
    switch (step->action) {
    case FILE_MAKE_DIRECTORY:
        return tree_make_directory(step->root, step->path, step->mode, error);
    case FILE_REPLACE:
        return tree_remove(step->root, step->path, error) &&
               tree_write_file(step->root, step->path, step->mode, step->bytes, step->size, error);
    case FILE_KILL_STRAYS:
        for (int i = 0; i < MAX_SWEEPS && sweep(step->path); i++) {
            g_usleep(SWEEP_PAUSE_US);
        }
        return true;
    }
    return fail(error, ERROR_INVALID, "%u is no kind of work on files", step->action);
}

GVariant *file_steps_pack(const FileStep *steps, size_t count)
{
    GVariantBuilder list;
    g_variant_builder_init(&list, G_VARIANT_TYPE(FILE_STEPS_TYPE));
    for (const FileStep *step = steps; step < steps + count; step++) {
        g_variant_builder_add(
            &list, "(u^ay^ayu@ay)", step->action, step->root, step->path, step->mode,
            g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, step->bytes, step->size, 1));
    }
    return g_variant_builder_end(&list);
}

FileStep file_step_at(GVariant *list, size_t index, Arena *arena)
{
    FileStep step;
    guint32 action;
    g_autofree char *root = NULL;
    g_autofree char *path = NULL;
    g_autoptr(GVariant) bytes = NULL;
    g_variant_get_child(list, index, "(u^ay^ayu@ay)", &action, &root, &path, &step.mode, &bytes);
    step.action = action;
    step.root = arena_strdup(arena, root);
    step.path = arena_strdup(arena, path);
    step.bytes = g_variant_get_fixed_array(bytes, &step.size, 1); /* which lie in `list` */
    return step;
}
