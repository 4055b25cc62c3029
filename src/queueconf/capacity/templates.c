#include "queueconf/capacity/templates.h"

#include "queueconf/capacity/queue_reader.h"
#include "queueconf/capacity/shares.h"
#include "queueconf/capacity/siblings.h"

#include <string.h>

#define TRIAL_NAME "(new)"

enum {
    MAX_LEVELS_TRIED = 3,
};

static const char *prefix_of(const Pass *pass, const char *path, const char *template)
{
    return arena_printf(pass->reader.arena, CAPACITY_PREFIX "%s.%s", path, template);
}

GPtrArray *templates_paths(const Pass *pass, const QueueSpec *parent)
{
    const char *prefixes[] = {prefix_of(pass, parent->path, ""), NULL};
    const Draft own = {.pass = pass, .prefixes = prefixes};
    int64_t levels = draft_read(&own, QUEUE_SETTING_FLEXIBLE_DEPTH).value.integer;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(parent->path));
    g_auto(GStrv) names = g_strsplit(parent->path, ".", -1);
    for (guint last = g_strv_length(names) - 1; last > 0 && levels > 0; last--, levels--) {
        g_free(names[last]);
        names[last] = g_strdup("*");
        g_ptr_array_add(paths, g_strjoinv(".", names));
    }
    return paths;
}

/* The queue's own settings come first, then the template for its kind, then the one for both. */
static const char *const *flexible_prefixes(const Pass *pass, const QueueSpec *parent,
                                            const QueueSpec *spec)
{
    g_autoptr(GPtrArray) paths = templates_paths(pass, parent);
    const char **prefixes = arena_array(pass->reader.arena, const char *, 2 * paths->len + 2);
    prefixes[0] = prefix_of(pass, spec->path, "");
    for (guint i = 0; i < paths->len; i++) {
        prefixes[1 + i] =
            prefix_of(pass, paths->pdata[i],
                      spec->is_leaf ? FLEXIBLE_LEAF_TEMPLATE : FLEXIBLE_PARENT_TEMPLATE);
        prefixes[1 + paths->len + i] = prefix_of(pass, paths->pdata[i], FLEXIBLE_TEMPLATE);
    }
    return prefixes;
}

/* In the first generation the template wins over the queue's own settings. */
static const char *const *managed_prefixes(const Pass *pass, const QueueSpec *parent,
                                           const QueueSpec *spec)
{
    const char **prefixes = arena_array(pass->reader.arena, const char *, 3);
    prefixes[0] = prefix_of(pass, parent->path, MANAGED_TEMPLATE);
    prefixes[1] = prefix_of(pass, spec->path, "");
    return prefixes;
}

/* The caller frees the draft's spec, which has no settings yet. */
static Draft begin_draft(const Pass *pass, const QueueSpec *parent, const char *name, bool is_leaf,
                         const Property *cause)
{
    QueueSpec *spec = queue_spec_new(parent, name);
    spec->is_leaf = is_leaf;
    spec->creates = is_leaf ? CREATE_NOTHING : CREATE_FLEXIBLE;
    bool managed = parent->creates == CREATE_MANAGED;
    const Draft draft = {
        .pass = pass,
        .spec = spec,
        .parent = parent,
        .made_by = parent->creates,
        .prefixes =
            managed ? managed_prefixes(pass, parent, spec) : flexible_prefixes(pass, parent, spec),
        .listed = cause,
    };
    spec->setting_prefix = g_strdup(draft.prefixes[managed ? 0 : 1]);
    return draft;
}

static QueueSpec *make_spec(const Pass *pass, const QueueSpec *parent, const char *name,
                            bool is_leaf, const Property *cause)
{
    const Draft draft = begin_draft(pass, parent, name, is_leaf, cause);
    queue_reader_fill(&draft);
    return draft.spec;
}

static bool check_may_make(const Conf *conf, const QueueSpec *parent, const char *name,
                           bool is_leaf, GError **error)
{
    if (!queue_name_check(name, error)) {
        return false;
    }
    if (strchr(name, '.') != NULL) {
        return fail(error, ERROR_INVALID, "the name of a queue that is made on demand has no dot");
    }
    if (parent->creates == CREATE_NOTHING || (parent->creates == CREATE_MANAGED && !is_leaf)) {
        return fail(error, ERROR_INVALID, "%s makes no %s on demand", parent->path,
                    is_leaf ? "queues" : "parents");
    }
    if (parent->creates == CREATE_FLEXIBLE && !siblings_take_weights(conf, parent)) {
        return fail(error, ERROR_INVALID,
                    "no queue can be made under %s, whose children's capacities are not weights",
                    parent->path);
    }
    return true;
}

QueueSpec *templates_derive(const QueuePlan *plan, const QueueSpec *parent, const char *name,
                            bool is_leaf, GError **error)
{
    const Source *source = plan->source;
    if (!check_may_make(source->conf, parent, name, is_leaf, error)) {
        return NULL;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Findings) findings = findings_new();
    const Pass pass = {.source = source, .reader = {source->properties, arena, findings}};
    const Property cause = {.name = parent->path};
    g_autoptr(QueueSpec) spec = make_spec(&pass, parent, name, is_leaf, &cause);
    return findings_check(findings, error) ? g_steal_pointer(&spec) : NULL;
}

/* These are all of a template that Hadoop reads at its start, so only these can stop it. */
static void check_managed_shares(const Draft *parent, const Property *cause)
{
    const Draft draft = begin_draft(parent->pass, parent->spec, TRIAL_NAME, true, cause);
    g_autoptr(QueueSpec) leaf = draft.spec;
    shares_read(&draft);
    const char *const *accessible = (const char *const *)parent->spec->accessible_labels;
    for (guint i = 0; i < leaf->shares->len; i++) {
        const ShareSpec *share = &g_array_index(leaf->shares, ShareSpec, i);
        const ShareSpec *above = queue_spec_find_share(parent->spec, share->partition);
        if (above == NULL && !g_strv_contains(accessible, share->partition)) {
            draft_report(parent, FINDING_ERROR, cause,
                         "the template has settings for the label %s, but %s has none",
                         share->partition, parent->spec->path);
        } else if (above != NULL && share_kind(share) == PORTION_ABSOLUTE &&
                   share_kind(above) != PORTION_ABSOLUTE &&
                   conf_bool(parent->pass->source->conf, SETTING_LEGACY_QUEUE_MODE)) {
            draft_report(parent, FINDING_ERROR, cause,
                         "the template's capacity is in amounts, but that of %s is not",
                         parent->spec->path);
        }
    }
}

static void try_levels(const Pass *pass, const QueueSpec *parent, const Property *cause, int levels)
{
    queue_spec_free(make_spec(pass, parent, TRIAL_NAME, true, cause));
    if (levels > 1) {
        g_autoptr(QueueSpec) middle = make_spec(pass, parent, TRIAL_NAME, false, cause);
        try_levels(pass, middle, cause, levels - 1);
    }
}

/* Hadoop starts with a bad template, and fails only the applications that need it. */
static void warn_of_failures(const Draft *parent, const Property *cause)
{
    g_autoptr(GError) error = NULL;
    if (!check_may_make(parent->pass->source->conf, parent->spec, TRIAL_NAME, true, &error)) {
        draft_report(parent, FINDING_WARNING, cause, "%s", error->message);
    }
    g_autoptr(Findings) found = findings_new();
    Pass trial = *parent->pass;
    trial.reader.findings = found;
    try_levels(&trial, parent->spec, cause,
               MIN(parent->spec->max_creation_depth, MAX_LEVELS_TRIED));
    for (size_t i = 0; i < findings_count(found); i++) {
        const Finding *finding = findings_at(found, i);
        bool is_error = finding->severity == FINDING_ERROR;
        findings_add(parent->pass->reader.findings, is_error ? FINDING_WARNING : finding->severity,
                     finding->origin, "%s%s", finding->message,
                     is_error ? "; making a queue from this will fail" : "");
    }
}

void templates_check(const Draft *parent)
{
    if (parent->spec->creates == CREATE_FLEXIBLE) {
        warn_of_failures(parent, draft_find(parent, "", QUEUE_SETTING_FLEXIBLE));
    } else if (parent->spec->creates == CREATE_MANAGED) {
        const Property *cause = draft_find(parent, "", QUEUE_SETTING_MANAGED);
        check_managed_shares(parent, cause);
        warn_of_failures(parent, cause);
    }
}
