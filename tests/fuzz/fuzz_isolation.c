/*
 * The mount table, a process's cgroups and their counters; a list of GPUs, and nvidia-smi's report.
 */
#include "fuzz.h"
#include "nm/cgroups/control.h"
#include "nm/cgroups/mounts.h"
#include "nm/gpus/devices.h"

static void check_gpus(const GpuList *gpus)
{
    GpuSet seen = 0;
    for (int i = 0; i < gpus->count; i++) {
        g_assert_true(i == 0 || gpus->at[i - 1].index < gpus->at[i].index);
        g_assert_true(gpus->at[i].minor < MAX_GPUS && !(seen & gpu_bit(gpus->at[i].minor)));
        seen |= gpu_bit(gpus->at[i].minor);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size > 0 ? (const char *)data : "", size);
    g_autoptr(GPtrArray) mounts = mounts_parse(text);
    const Mount *mount = mounts_find(mounts, "cpu");
    g_autofree char *own = mount != NULL ? mount_own_cgroup(mount, "cpu", text) : NULL;
    g_assert_true(own == NULL || g_str_has_prefix(own, mount->point));
    control_field(text, "anon");

    GpuList gpus;
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    if (gpus_parse_list((const char *const *)items, &gpus, NULL)) {
        check_gpus(&gpus);
    }
    if (gpus_parse_report(text, &gpus, NULL)) {
        check_gpus(&gpus);
    }
    return 0;
}
