#include "sched/engine/route.h"

#include "core/hash.h"

#include <string.h>

static Selector *find_selector(const Route *route, const Partition *partition)
{
    list_for_each (&route->selectors, Selector, in_route, selector) {
        if (selector->partition == partition) {
            return selector;
        }
    }
    return NULL;
}

Selector *route_selector(Route *route, Partition *partition)
{
    Selector *selector = find_selector(route, partition);
    if (selector == NULL) {
        selector = g_new(Selector, 1);
        *selector = (Selector){
            .route = route,
            .partition = partition,
            .choices = g_array_new(FALSE, FALSE, sizeof(Choice)),
            .pools = g_hash_table_new(NULL, NULL),
            .shapes_by_size = g_hash_table_new(resource_key_hash, resource_key_equal),
        };
        list_append(&route->selectors, &selector->in_route);
    }
    return selector;
}

static void free_selector(Selector *selector)
{
    g_assert(g_hash_table_size(selector->shapes_by_size) == 0);
    link_remove(&selector->in_route);
    g_array_unref(selector->choices);
    g_hash_table_unref(selector->pools);
    g_hash_table_unref(selector->shapes_by_size);
    g_free(selector);
}

bool selector_borrows(const Selector *selector)
{
    return selector->route->expression == NULL && selector->partition->index != DEFAULT_PARTITION;
}

/* NULL for a tag or an unknown name. */
static Partition *partition_named(const Engine *engine, const char *name)
{
    const char *of = catalogue_partition_of(&engine->catalogue, name);
    return of != NULL ? partition_find(engine, of) : NULL;
}

static LabelMatch test_name(const char *name, const void *context)
{
    const Pool *pool = context;
    const Engine *engine = pool->partition->engine;
    NameKind kind = catalogue_kind_of(&engine->catalogue, name);
    if (kind == NAME_DEFAULT || kind == NAME_MERGE) {
        return partition_named(engine, name) == pool->partition ? LABEL_MATCH_NAMES
                                                                : LABEL_MATCH_NONE;
    }
    if (!pool_has_label(pool, name)) {
        return LABEL_MATCH_NONE;
    }
    return kind == NAME_TAG ? LABEL_MATCH_NARROWS : LABEL_MATCH_NAMES;
}

static bool may_use(const Queue *leaf, const Partition *partition)
{
    return partition != NULL && !partition->is_obsolete &&
           (leaf == NULL || queue_share(leaf, partition->index)->is_accessible);
}

static Partition *first_named(const Engine *engine, const Expression *expression, const Queue *leaf)
{
    for (const char *const *name = expression_wanted_names(expression); *name != NULL; name++) {
        Partition *partition = partition_named(engine, *name);
        if (may_use(leaf, partition)) {
            return partition;
        }
    }
    return NULL;
}

/* NULL stands for the default partition. */
static const Expression *home_of(const Route *route)
{
    for (guint i = 0; i < route->fallbacks->len; i++) {
        if (first_named(route->engine, route->fallbacks->pdata[i], NULL) != NULL) {
            return route->fallbacks->pdata[i];
        }
    }
    return NULL;
}

static bool is_home(const Route *route, const Partition *partition)
{
    const Expression *home = home_of(route);
    if (home == NULL) {
        return partition->index == DEFAULT_PARTITION;
    }
    for (const char *const *name = expression_wanted_names(home); *name != NULL; name++) {
        if (partition_named(route->engine, *name) == partition) {
            return true;
        }
    }
    return false;
}

static bool holds_for(const Route *route, const Pool *pool)
{
    if (route->expression == NULL) {
        return route->is_open || pool->partition->index == DEFAULT_PARTITION ||
               !pool->partition->exclusive;
    }
    LabelMatch match = expression_match(route->expression, test_name, pool);
    return match == LABEL_MATCH_NAMES ||
           (match == LABEL_MATCH_NARROWS && is_home(route, pool->partition));
}

/* To ask for a merge is to ask for its members. */
static bool asks_for(const Route *route, const char *label)
{
    if (route->expression == NULL) {
        return false;
    }
    const char *const *wanted = expression_wanted_names(route->expression);
    const LabelMerge *merge =
        g_hash_table_lookup(route->engine->plan->labels.merges_by_member, label);
    return g_strv_contains(wanted, label) ||
           (merge != NULL && g_strv_contains(wanted, merge->name));
}

static int count_unasked(const Route *route, const Pool *pool)
{
    int unasked = 0;
    for (char **label = pool->labels; *label != NULL; label++) {
        unasked += !asks_for(route, *label);
    }
    return route->engine->plan->labels.mode == LABELS_ON ? unasked : 0;
}

static void consider(Route *route, Pool *pool)
{
    if (!holds_for(route, pool)) {
        return;
    }
    Selector *selector = route_selector(route, pool->partition);
    Choice choice = {pool, count_unasked(route, pool)};
    guint at = selector->choices->len;
    while (at > 0 && g_array_index(selector->choices, Choice, at - 1).unasked > choice.unasked) {
        at--;
    }
    g_array_insert_val(selector->choices, at, choice);
    g_hash_table_insert(selector->pools, pool, GINT_TO_POINTER(choice.unasked));
}

static void work_out(Route *route)
{
    list_for_each (&route->selectors, Selector, in_route, selector) {
        g_array_set_size(selector->choices, 0);
        g_hash_table_remove_all(selector->pools);
        selector->partition->room_changes++;
    }
    list_for_each (&route->engine->pools, Pool, in_engine, pool) {
        consider(route, pool);
    }
}

/* Each text has its length in front, so that no two lists of them make the same key. */
static char *key_of(const char *text, const char *const *fallbacks)
{
    GString *key = g_string_new(NULL);
    for (; text != NULL; text = *fallbacks++) {
        g_string_append_printf(key, "%zu:%s", strlen(text), text);
    }
    return g_string_free(key, FALSE);
}

/* One with bad syntax is refused only when an ask has no other. */
static GPtrArray *parse_fallbacks(const char *const *texts)
{
    GPtrArray *fallbacks = g_ptr_array_new_with_free_func((GDestroyNotify)expression_free);
    for (; *texts != NULL; texts++) {
        Expression *expression = expression_parse(*texts, NULL);
        if (expression != NULL) {
            g_ptr_array_add(fallbacks, expression);
        }
    }
    return fallbacks;
}

static Route *add_route(Route model)
{
    Route *route = g_memdup2(&model, sizeof model);
    list_init(&route->selectors);
    list_append(&route->engine->routes, &route->in_engine);
    g_hash_table_insert(route->engine->routes_by_key, route->key, route);
    work_out(route);
    return route;
}

Route *route_acquire(Engine *engine, const char *text, const char *const *fallbacks, GError **error)
{
    g_autofree char *key = key_of(text, fallbacks);
    Route *route = g_hash_table_lookup(engine->routes_by_key, key);
    if (route == NULL) {
        Expression *expression = NULL;
        if (text[0] != '\0' && (expression = expression_parse(text, error)) == NULL) {
            return NULL;
        }
        route = add_route((Route){
            .engine = engine,
            .key = g_steal_pointer(&key),
            .text = g_strdup(text),
            .expression = expression,
            .fallbacks = parse_fallbacks(fallbacks),
        });
    }
    route->references++;
    return route;
}

Route *route_new_open(Engine *engine)
{
    return add_route((Route){
        .engine = engine,
        .key = g_strdup("open"),
        .text = g_strdup(""),
        .is_open = true,
        .fallbacks = g_ptr_array_new(),
        .references = 1,
    });
}

void route_release(Route *route)
{
    if (--route->references > 0) {
        return;
    }
    list_for_each (&route->selectors, Selector, in_route, selector) {
        free_selector(selector);
    }
    link_remove(&route->in_engine);
    g_hash_table_remove(route->engine->routes_by_key, route->key);
    g_clear_pointer(&route->expression, expression_free);
    g_ptr_array_unref(route->fallbacks);
    g_free(route->key);
    g_free(route->text);
    g_free(route);
}

int route_count_nodes(const Route *route, const Partition *partition)
{
    const Selector *selector = find_selector(route, partition);
    int count = 0;
    for (guint i = 0; selector != NULL && i < selector->choices->len; i++) {
        count += g_array_index(selector->choices, Choice, i).pool->node_count;
    }
    return count;
}

char *route_widen(const Route *route, const Queue *leaf)
{
    if (route->expression == NULL) {
        return NULL;
    }
    list_for_each (&route->engine->pools, Pool, in_engine, pool) {
        if (may_use(leaf, pool->partition) && !is_home(route, pool->partition) &&
            expression_match(route->expression, test_name, pool) == LABEL_MATCH_NARROWS) {
            const char *name = pool->partition->name;
            return g_strdup_printf(strchr(route->text, '|') != NULL ? "%s&(%s)" : "%s&%s",
                                   name[0] != '\0' ? name : DEFAULT_PARTITION_NAME, route->text);
        }
    }
    return NULL;
}

Partition *route_anchor(Route *route, const Queue *leaf)
{
    const Engine *engine = route->engine;
    if (route->expression == NULL) {
        return engine->partitions[DEFAULT_PARTITION];
    }
    list_for_each (&route->selectors, Selector, in_route, selector) {
        if (selector->choices->len > 0 && may_use(leaf, selector->partition)) {
            return selector->partition;
        }
    }
    Partition *named = first_named(engine, route->expression, leaf);
    const Expression *home = named == NULL ? home_of(route) : NULL;
    if (home != NULL) {
        named = first_named(engine, home, leaf);
    }
    return named != NULL ? named : engine->partitions[DEFAULT_PARTITION];
}

/* A label may be some node's second, and so be reached through another partition than its own. */
static bool is_in_reach(const Engine *engine, const char *name, const Queue *leaf)
{
    const Partition *own = partition_named(engine, name);
    if (own == NULL || may_use(leaf, own)) {
        return true;
    }
    list_for_each (&engine->pools, Pool, in_engine, pool) {
        if (may_use(leaf, pool->partition) && pool_has_label(pool, name)) {
            return true;
        }
    }
    return false;
}

bool route_check_access(const Route *route, const Queue *leaf, GError **error)
{
    const Engine *engine = route->engine;
    if (route->expression == NULL) {
        return true;
    }
    for (const char *const *name = expression_wanted_names(route->expression); *name != NULL;
         name++) {
        if (!is_in_reach(engine, *name, leaf)) {
            return fail(error, ERROR_BAD_LABEL,
                        "queue %s may not use label %s: partition %s is not among its accessible "
                        "node labels",
                        leaf->spec->path, *name, partition_named(engine, *name)->name);
        }
    }
    return true;
}

bool route_check(const Route *route, const Queue *leaf, GError **error)
{
    if (route->expression == NULL) {
        return true;
    }
    const Catalogue *catalogue = &route->engine->catalogue;
    LabelMode mode = route->engine->plan->labels.mode;
    if (mode != LABELS_ON) {
        return fail(error, ERROR_BAD_LABEL, "the label expression '%s' cannot be used: %s is false",
                    route->text,
                    mode == LABELS_OFF ? "yarn.node-labels.enabled"
                                       : "weft.fair.node-labels.enabled");
    }
    for (const char *const *name = expression_names(route->expression); *name != NULL; name++) {
        if (catalogue_kind_of(catalogue, *name) == NAME_UNKNOWN) {
            return catalogue_refuse_unknown(catalogue, *name, error);
        }
    }
    return route_check_access(route, leaf, error);
}

void route_learn_pool(Pool *pool)
{
    Engine *engine = pool->partition->engine;
    list_for_each (&engine->routes, Route, in_engine, route) {
        consider(route, pool);
    }
    engine->routes_changed = true;
}

void route_forget_pool(const Pool *pool)
{
    Engine *engine = pool->partition->engine;
    list_for_each (&engine->routes, Route, in_engine, route) {
        Selector *selector = find_selector(route, pool->partition);
        if (selector != NULL && g_hash_table_remove(selector->pools, pool)) {
            guint at = 0;
            while (g_array_index(selector->choices, Choice, at).pool != pool) {
                at++;
            }
            g_array_remove_index(selector->choices, at);
        }
    }
    engine->routes_changed = true;
}

void route_forget_partition(const Partition *partition)
{
    list_for_each (&partition->engine->routes, Route, in_engine, route) {
        Selector *selector = find_selector(route, partition);
        if (selector != NULL) {
            free_selector(selector);
        }
    }
}

void route_rework_all(Engine *engine)
{
    list_for_each (&engine->routes, Route, in_engine, route) {
        work_out(route);
    }
    engine->routes_changed = true;
}
