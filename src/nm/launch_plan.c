#include "nm/launch_plan.h"

#include "auth/credentials.h"
#include "proto/build.h"

#include <limits.h>
#include <string.h>

/* The name without "." and empty parts. It must lie below the container's directory. */
static char *link_name_normalise(const char *name, GError **error)
{
    if (strlen(name) >= PATH_MAX) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT, "its name is longer than a path may be");
        return NULL;
    }
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    g_autoptr(GString) normal = g_string_new(NULL);
    for (char **part = parts; *part != NULL; part++) {
        if (**part != '\0' && strcmp(*part, ".") != 0) {
            g_string_append_printf(normal, "%s%s", normal->len > 0 ? "/" : "", *part);
        }
    }
    if (name[0] == '/' || normal->len == 0 || g_strv_contains((const char *const *)parts, "..")) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID,
                    "its name must be a path inside the container's directory, without \"..\"");
        return NULL;
    }
    return g_strdup(normal->str);
}

bool link_name_is_wildcard(const char *name)
{
    return strcmp(name, "*") == 0 || g_str_has_suffix(name, "/*");
}

static bool check_well_formed(const Pb__LaunchSpec *spec, GError **error)
{
    if (spec == NULL) {
        return fail(error, ERROR_FAILED, "The request has no launch context");
    }
    for (size_t i = 0; i < spec->n_files; i++) {
        const Pb__LocalFile *file = spec->files[i]->file;
        if (file == NULL || file->url == NULL || !file->has_type || !file->has_visibility) {
            return fail(error, ERROR_FAILED,
                        "The local resource \"%.255s\" needs a URL, a type and a visibility",
                        proto_text(spec->files[i]->link));
        }
    }
    return true;
}

static bool plan_file(Arena *arena, const Pb__FileEntry *entry, PlannedFile *planned,
                      GError **error)
{
    static const FetchKind kinds[] = {
        [PB__LOCAL_FILE__TYPE__ARCHIVE] = FETCH_ARCHIVE,
        [PB__LOCAL_FILE__TYPE__FILE] = FETCH_FILE,
        [PB__LOCAL_FILE__TYPE__PATTERN] = FETCH_PATTERN,
    };
    static const Sharing sharings[] = {
        [PB__LOCAL_FILE__VISIBILITY__PUBLIC] = SHARED_BY_ALL,
        [PB__LOCAL_FILE__VISIBILITY__PRIVATE] = SHARED_BY_USER,
        [PB__LOCAL_FILE__VISIBILITY__APPLICATION] = SHARED_BY_APP,
    };
    const Pb__LocalFile *file = entry->file;
    g_autofree char *link = link_name_normalise(proto_text(entry->link), error);
    g_autofree char *source = link != NULL ? fetch_source(file->url, error) : NULL;
    if (source == NULL) {
        return false;
    }
    planned->link = arena_strdup(arena, link);
    planned->sharing = sharings[file->visibility];
    planned->bytes = MAX(file->size, 0);
    planned->request = (FetchRequest){
        .source = arena_strdup(arena, source),
        .modified_ms = file->modified_time,
        .kind = kinds[file->type],
        .pattern = arena_strdup(arena, proto_text(file->pattern)),
        .is_public = planned->sharing == SHARED_BY_ALL,
    };
    return true;
}

/* Orders paths so that whatever lies below one comes directly after it. */
static int compare_paths(gconstpointer a, gconstpointer b)
{
    const unsigned char *left = *(const unsigned char *const *)a;
    const unsigned char *right = *(const unsigned char *const *)b;
    for (; *left == *right && *left != '\0'; left++, right++) {
    }
    int left_rank = *left == '/' ? 1 : 2 * *left;
    int right_rank = *right == '/' ? 1 : 2 * *right;
    return left_rank - right_rank;
}

/* A link at or below another would be made through it: in the cache, which others use too. */
static bool check_links_are_apart(const LaunchPlan *plan, GError **error)
{
    g_autoptr(GPtrArray) links = g_ptr_array_new();
    for (size_t i = 0; i < plan->file_count; i++) {
        if (!link_name_is_wildcard(plan->files[i].link)) {
            g_ptr_array_add(links, (char *)plan->files[i].link);
        }
    }
    g_ptr_array_sort(links, compare_paths);
    for (guint i = 1; i < links->len; i++) {
        const char *outer = links->pdata[i - 1];
        const char *inner = links->pdata[i];
        size_t length = strlen(outer);
        if (strncmp(outer, inner, length) == 0 && (inner[length] == '/' || inner[length] == '\0')) {
            return fail(error, ERROR_INVALID,
                        "Cannot localise \"%.255s\": it would lie inside the resource \"%.255s\"",
                        inner, outer);
        }
    }
    return true;
}

static bool plan_files(Arena *arena, const Pb__LaunchSpec *spec, LaunchPlan *plan, GError **error)
{
    if (spec->n_files > LAUNCH_MAX_FILES) {
        return fail(error, ERROR_LIMIT, "A container may have at most %d local resources",
                    LAUNCH_MAX_FILES);
    }
    plan->files = arena_array(arena, PlannedFile, spec->n_files);
    for (; plan->file_count < spec->n_files; plan->file_count++) {
        const Pb__FileEntry *entry = spec->files[plan->file_count];
        if (!plan_file(arena, entry, &plan->files[plan->file_count], error)) {
            g_prefix_error(error, "Cannot localise \"%.255s\": ", proto_text(entry->link));
            return false;
        }
    }
    return check_links_are_apart(plan, error);
}

static bool plan_variables(Arena *arena, const Pb__LaunchSpec *spec, LaunchPlan *plan,
                           GError **error)
{
    if (spec->n_environment > LAUNCH_MAX_VARIABLES) {
        return fail(error, ERROR_LIMIT, "A container may have at most %d environment variables",
                    LAUNCH_MAX_VARIABLES);
    }
    plan->variables = arena_array(arena, Variable, spec->n_environment);
    for (size_t i = 0; i < spec->n_environment; i++) {
        const char *name = proto_text(spec->environment[i]->key);
        const char *value = proto_text(spec->environment[i]->value);
        if (strcmp(name, "YARN_CONTAINER_RUNTIME_TYPE") == 0 && value[0] != '\0' &&
            g_ascii_strcasecmp(value, "default") != 0) {
            return fail(error, ERROR_UNSUPPORTED,
                        "%s=%.32s is not supported: this NodeManager runs only plain processes",
                        name, value);
        }
        plan->variables[plan->variable_count++] =
            (Variable){arena_strdup(arena, name), arena_strdup(arena, value)};
    }
    return true;
}

static bool check_no_retry(const Pb__Retry *retry, GError **error)
{
    return retry == NULL || retry->policy == PB__RETRY__POLICY__NEVER || retry->max_retries == 0 ||
           fail(error, ERROR_UNSUPPORTED,
                "A container retry policy is not supported: this NodeManager starts a container "
                "once");
}

static const char *join_command(Arena *arena, const Pb__LaunchSpec *spec)
{
    g_autoptr(GString) command = g_string_new(NULL);
    for (size_t i = 0; i < spec->n_command; i++) {
        g_string_append(g_string_append(command, i > 0 ? " " : ""), spec->command[i]);
    }
    return arena_strdup(arena, command->str);
}

LaunchPlan *launch_plan_new(Arena *arena, const Pb__LaunchSpec *spec, GError **error)
{
    if (!check_well_formed(spec, error)) {
        return NULL;
    }
    const Pb__Credentials *credentials = credentials_decode(arena, spec->credentials, error);
    if (credentials == NULL) {
        return NULL;
    }
    LaunchPlan *plan = arena_array(arena, LaunchPlan, 1);
    plan->credentials = credentials_encode(arena, credentials);
    plan->command = join_command(arena, spec);
    for (size_t i = 0; i < spec->n_acls; i++) {
        if (spec->acls[i]->access == PB__APP_ACL__ACCESS__VIEW) {
            plan->view_acl = arena_strdup(arena, spec->acls[i]->acl);
        } else {
            plan->modify_acl = arena_strdup(arena, spec->acls[i]->acl);
        }
    }
    g_autoptr(GError) obstacle = NULL;
    if (!check_no_retry(spec->retry, &obstacle) || !plan_variables(arena, spec, plan, &obstacle) ||
        !plan_files(arena, spec, plan, &obstacle)) {
        plan->obstacle = arena_strdup(arena, obstacle->message);
    }
    return plan;
}
