#include "sched/engine/wish.h"

#include "core/string_order.h"

static bool is_wanted(const Wish *wish)
{
    return wish->usable && wish->count > 0;
}

static void reopen(Wish *wish)
{
    Ask *ask = wish->ask;
    list_append(place_is_rack(wish->place) ? &ask->open_racks : &ask->open_hosts, &wish->link);
}

static void restate(Wish *wish, int32_t count, bool usable)
{
    int *wanted = place_is_rack(wish->place) ? &wish->ask->rack_wishes : &wish->ask->host_wishes;
    *wanted -= is_wanted(wish);
    wish->count = count;
    wish->usable = usable;
    *wanted += is_wanted(wish);
    if (is_wanted(wish)) {
        reopen(wish); /* at the back, so that its ask's other places get their turn */
    } else {
        link_remove(&wish->link);
    }
}

static void free_wish(void *data)
{
    Wish *wish = data;
    restate(wish, 0, false);
    wish->ask->member->line_count--;
    place_release(wish->place);
    g_free(wish);
}

static Wish *find(const Ask *ask, const char *place)
{
    return ask->wishes == NULL ? NULL : g_tree_lookup(ask->wishes, place);
}

static Wish *add(Ask *ask, const char *place)
{
    if (ask->wishes == NULL) {
        ask->wishes = string_tree_new(NULL, free_wish);
    }
    Wish *wish = g_new(Wish, 1);
    *wish = (Wish){.ask = ask, .place = place_acquire(ask->member->engine, place)};
    g_tree_insert(ask->wishes, wish->place->name, wish);
    ask->member->line_count++;
    return wish;
}

void wish_set(Ask *ask, const AskLine *line)
{
    Wish *wish = find(ask, line->place);
    if (line->count > 0) {
        wish = wish != NULL ? wish : add(ask, line->place);
        wish->taken = 0;
        restate(wish, line->count, line->relax_locality || !place_is_rack(wish->place));
    } else if (wish != NULL) {
        g_tree_remove(ask->wishes, line->place);
    }
    demand_wake(ask);
}

void wish_clear_all(Ask *ask)
{
    g_clear_pointer(&ask->wishes, g_tree_unref);
}

static void count_grant_at(Ask *ask, const Place *place, int grants)
{
    Wish *wish = find(ask, place->name);
    if (wish != NULL && (grants > 0 ? wish->count : wish->taken) > 0) {
        wish->taken += grants;
        restate(wish, wish->count - grants, wish->usable);
    }
}

void wish_count_grant(Ask *ask, const SchedNode *node, int change)
{
    count_grant_at(ask, node->host, change);
    count_grant_at(ask, node->rack, change);
}

void wish_sleep(Wish *wish)
{
    list_append(&wish->place->sleeping, &wish->link);
}

void wish_wake_at(Place *place)
{
    list_for_each (&place->sleeping, Wish, link, wish) {
        reopen(wish);
        demand_wake(wish->ask);
    }
}

static GTreeNode *first_entry(const Ask *ask)
{
    return ask->wishes == NULL ? NULL : g_tree_node_first(ask->wishes);
}

void wish_reopen_all(Ask *ask)
{
    for (GTreeNode *entry = first_entry(ask); entry != NULL; entry = g_tree_node_next(entry)) {
        if (is_wanted(g_tree_node_value(entry))) {
            reopen(g_tree_node_value(entry));
        }
    }
}

bool wish_covers(const Ask *ask, const SchedNode *node)
{
    const Wish *on_host = find(ask, node->host->name);
    const Wish *on_rack = find(ask, node->rack->name);
    return (on_host != NULL && is_wanted(on_host)) || (on_rack != NULL && is_wanted(on_rack));
}

bool wish_any_has_room(const Ask *ask, bool on_racks, const RoomQuery *query)
{
    for (GTreeNode *entry = first_entry(ask); entry != NULL; entry = g_tree_node_next(entry)) {
        const Wish *wish = g_tree_node_value(entry);
        if (is_wanted(wish) && place_is_rack(wish->place) == on_racks &&
            room_find_at(wish->place, query) != NULL) {
            return true;
        }
    }
    return false;
}
