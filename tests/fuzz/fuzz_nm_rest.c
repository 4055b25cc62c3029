/* Any requests to a NodeManager's routes are answered. */
#include "converse.h"
#include "fuzz.h"
#include "nm/layout.h"
#include "node.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    ContainerId id = rig_launch(rig, rig_spec(rig, ""));
    g_autofree char *logs = layout_logs(id);
    scratch_write(rig->scratch, arena_printf(rig->arena, "logs/%s/stdout", logs), "one <b>\n\xff");
    converse(rig->loop, nm_address(rig->nm, SETTING_NM_WEBAPP_ADDRESS).port, id,
             blob_of(data, size));
    return 0;
}
