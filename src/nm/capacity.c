#include "nm/capacity.h"

#include <math.h>

static bool detect_memory(const Conf *conf, Hardware hardware, int64_t *memory_mb, GError **error)
{
    int64_t reserved_mb = conf_int(conf, SETTING_NM_RESERVED_MEMORY_MB);
    *memory_mb = hardware.memory_mb - (reserved_mb >= 0 ? reserved_mb : hardware.memory_mb / 5);
    return *memory_mb > 0 ||
           fail(error, ERROR_CONFIG, "%s leaves nothing of this machine's %" G_GINT64_FORMAT " MB",
                setting_name(SETTING_NM_RESERVED_MEMORY_MB), hardware.memory_mb);
}

static bool detect_vcores(const Conf *conf, Hardware hardware, int64_t *vcores, GError **error)
{
    double per_core = conf_real(conf, SETTING_NM_VCORES_PER_CORE);
    if (per_core <= 0) {
        return fail(error, ERROR_CONFIG, "%s must be more than 0",
                    setting_name(SETTING_NM_VCORES_PER_CORE));
    }
    bool by_thread = conf_bool(conf, SETTING_NM_COUNT_LOGICAL_PROCESSORS);
    double share = (double)MIN(conf_int(conf, SETTING_NM_CPU_PERCENT), 100) / 100;
    double exact = (by_thread ? hardware.threads : hardware.cores) * share * per_core;
    *vcores = llround(CLAMP(exact, 1, INT32_MAX));
    return true;
}

bool capacity_of(const Conf *conf, Hardware hardware, Resource *capacity, GError **error)
{
    *capacity = conf_node_resource(conf);
    int64_t *memory_mb = &capacity->amount[RESOURCE_MEMORY];
    int64_t *vcores = &capacity->amount[RESOURCE_VCORES];
    return (*memory_mb >= 0 || detect_memory(conf, hardware, memory_mb, error)) &&
           (*vcores >= 0 || detect_vcores(conf, hardware, vcores, error));
}
