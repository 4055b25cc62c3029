#include "sched/engine/lobby.h"

#include "sched/engine/member.h"

/* A line or a party stands where its first application does. */
typedef struct {
    Need need;
    Heap *lobby;
    HeapItem place;
    Heap parties;    /* of Party.place */
    int party_count; /* with those that a review has set aside */
    Link aside;
} Line;

typedef struct Party {
    Line *line;
    HeapItem place;
    Heap members; /* of SchedApp.in_party */
    Link in_user;
    Link aside;
} Party;

static bool is_line_for(const Line *line, const Heap *lobby, const Need *need)
{
    const Need *own = &line->need;
    return line->lobby == lobby && own->leaf == need->leaf &&
           own->master_route == need->master_route && own->partition == need->partition &&
           own->is_unmanaged == need->is_unmanaged && own->is_asking == need->is_asking &&
           resource_equal(&own->master_size, &need->master_size);
}

static Line *find_or_add_line(Heap *lobby, const Need *need)
{
    for (size_t i = 0; i < lobby->count; i++) {
        Line *line = (Line *)((char *)lobby->items[i] - offsetof(Line, place));
        if (is_line_for(line, lobby, need)) {
            return line;
        }
    }
    return g_memdup2(&(Line){.need = *need, .lobby = lobby}, sizeof(Line));
}

static Party *find_or_add_party(Heap *lobby, User *user, const Need *need)
{
    list_for_each (&user->parties, Party, in_user, party) {
        if (is_line_for(party->line, lobby, need)) {
            return party;
        }
    }
    Party *party = g_new0(Party, 1);
    party->line = find_or_add_line(lobby, need);
    party->line->party_count++;
    list_append(&user->parties, &party->in_user);
    return party;
}

static void stand_as_first(Heap *above, HeapItem *place, const Heap *beneath)
{
    if (beneath->count == 0) {
        heap_remove(above, place);
    } else {
        heap_put(above, place, beneath->items[0]->key);
    }
}

static void place_line(Line *line)
{
    stand_as_first(line->lobby, &line->place, &line->parties);
}

static void place_party(Party *party)
{
    stand_as_first(&party->line->parties, &party->place, &party->members);
    place_line(party->line);
}

void lobby_enter(Heap *lobby, SchedApp *member, const Need *need)
{
    lobby_leave(member);
    member->party = find_or_add_party(lobby, member->user, need);
    heap_put(&member->party->members, &member->in_party,
             (HeapKey){{-(double)member->app->priority, (double)member->serial}});
    place_party(member->party);
}

static void free_party(Party *party)
{
    Line *line = party->line;
    link_remove(&party->in_user);
    heap_clear(&party->members);
    g_free(party);
    if (--line->party_count == 0) {
        heap_clear(&line->parties);
        g_free(line);
    }
}

void lobby_leave(SchedApp *member)
{
    Party *party = g_steal_pointer(&member->party);
    if (party == NULL) {
        return;
    }
    heap_remove(&party->members, &member->in_party);
    place_party(party);
    if (party->members.count == 0) {
        free_party(party);
    }
}

/* What a review has taken out of the order until its end. */
typedef struct {
    List lines;
    List parties;
} Aside;

static void set_line_aside(Aside *aside, Line *line)
{
    heap_remove(line->lobby, &line->place);
    list_append(&aside->lines, &line->aside);
}

static void set_party_aside(Aside *aside, Party *party)
{
    heap_remove(&party->line->parties, &party->place);
    place_line(party->line);
    list_append(&aside->parties, &party->aside);
}

static void put_back(const Aside *aside)
{
    list_for_each (&aside->parties, Party, aside, party) {
        link_remove(&party->aside);
        place_party(party);
    }
    list_for_each (&aside->lines, Line, aside, line) {
        link_remove(&line->aside);
        place_line(line);
    }
}

bool lobby_review(Heap *lobby, LobbyJudge *judge)
{
    Aside aside;
    list_init(&aside.lines);
    list_init(&aside.parties);
    bool any_left = false;
    for (Line *line; (line = heap_first(lobby, Line, place)) != NULL;) {
        Party *party = heap_first(&line->parties, Party, place);
        bool ends_line = line->party_count == 1 && party->members.count == 1;
        Verdict verdict = judge(heap_first(&party->members, SchedApp, in_party));
        any_left |= verdict == VERDICT_LEFT || verdict == VERDICT_LEFT_ALONE;
        if (verdict == VERDICT_PARTY_STAYS) {
            set_party_aside(&aside, party);
        } else if (verdict == VERDICT_LINE_STAYS || (verdict == VERDICT_LEFT_ALONE && !ends_line)) {
            set_line_aside(&aside, line);
        }
    }
    put_back(&aside);
    return any_left;
}
