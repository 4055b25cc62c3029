/* Any JSON is either refused with a reason, or becomes a submission that the daemon can decode. */
#include "fuzz.h"
#include "rm/rest/submission.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *json = json_loadb((const char *)data, size, 0, NULL);
    if (!json_is_object(json)) {
        return 0;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const Pb__AppSpec *spec = submission_from_json(arena, json, &error);
    g_assert_true((spec == NULL) == (error != NULL));
    if (spec != NULL) {
        g_assert_nonnull(proto_decode(arena, app_spec, proto_encode(arena, spec), NULL));
    }
    return 0;
}
