#include "sched/engine/place.h"

Place *place_acquire(Engine *engine, const char *name)
{
    Place *place = g_hash_table_lookup(engine->places, name);
    if (place == NULL) {
        place = g_new(Place, 1);
        *place = (Place){.name = g_strdup(name), .engine = engine};
        list_init(&place->nodes);
        list_init(&place->shelves);
        list_init(&place->sleeping);
        g_hash_table_insert(engine->places, place->name, place);
    }
    place->references++;
    return place;
}

void place_release(Place *place)
{
    if (--place->references == 0) {
        g_hash_table_remove(place->engine->places, place->name);
        g_free(place->name);
        g_free(place);
    }
}

bool place_is_rack(const Place *place)
{
    return place->name[0] == '/';
}
