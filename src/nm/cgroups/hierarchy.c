#include "nm/cgroups/hierarchy.h"

#include "nm/cgroups/control.h"
#include "nm/cgroups/mounts.h"
#include "nm/gpus/devices.h"
#include "os/log.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DAEMON_LEAF "/weft-daemon"

enum {
    MIN_QUOTA_US = 1000 /* the kernel's */
};

static const char *const CONTROLLER_NAMES[] = {"memory", "cpu", "devices"};

/* Where a controller's part of the hierarchy is to lie. */
typedef struct {
    const char *controller;
    const CgroupVersion *version;
    char *base;
    char *own; /* this process's cgroup, if that can be seen */
} Site;

static void site_clear(Site *site)
{
    g_free(site->base);
    g_free(site->own);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

int64_t cpu_quota_us(double processors)
{
    return MAX(llround(processors * CPU_PERIOD_US), MIN_QUOTA_US);
}

/* The setting that asks for the controller, if any does. */
static Setting asker(const Conf *conf, Controller controller)
{
    if (controller == CONTROLLER_CPU) {
        return g_str_equal(conf_text(conf, SETTING_NM_RESOURCES_HANDLER), CGROUPS_HANDLER_CLASS)
                   ? SETTING_NM_RESOURCES_HANDLER
                   : SETTING_NM_CGROUP_CPU;
    }
    return controller == CONTROLLER_MEMORY ? SETTING_NM_CGROUP_MEMORY : SETTING_NM_GPU_FENCE;
}

static bool is_asked_for(const Conf *conf, Controller controller)
{
    if (controller == CONTROLLER_DEVICES && !gpus_are_wanted(conf)) {
        return false;
    }
    Setting setting = asker(conf, controller);
    return setting == SETTING_NM_RESOURCES_HANDLER || conf_bool(conf, setting);
}

static bool can_fence(const GPtrArray *mounts)
{
    const Mount *mount = mounts_find(mounts, CONTROLLER_NAMES[CONTROLLER_DEVICES]);
    if (mount == NULL || mount->version != 1) {
        log_warn("Nothing keeps a container from the GPUs of others: that takes cgroup v1");
        return false;
    }
    return true;
}

/* The names on the way from the base to the hierarchy. */
static const char *const *steps_of(const Conf *conf, Arena *arena)
{
    return value_split(conf_text(conf, SETTING_NM_CGROUP_HIERARCHY), "/", arena);
}

bool hierarchy_check(const Conf *conf, GError **error)
{
    if (!is_asked_for(conf, CONTROLLER_MEMORY) && !is_asked_for(conf, CONTROLLER_CPU) &&
        !is_asked_for(conf, CONTROLLER_DEVICES)) {
        return true;
    }
    g_autoptr(Arena) arena = arena_new();
    const char *const *steps = steps_of(conf, arena);
    return (steps[0] != NULL && !g_strv_contains(steps, ".") && !g_strv_contains(steps, "..")) ||
           fail(error, ERROR_CONFIG, "it must name a cgroup, without \".\" or \"..\"");
}

static const Mount *find_configured(const Conf *conf, const GPtrArray *mounts, Site *site,
                                    GError **error)
{
    const Mount *mount = mounts_find(mounts, site->controller);
    if (mount == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "it is not mounted, and Weft mounts nothing");
        return NULL;
    }
    Setting setting = SETTING_NM_CGROUP_V2_MOUNT_PATH;
    if (mount->version == 1 || conf_text(conf, setting)[0] == '\0') {
        setting = SETTING_NM_CGROUP_MOUNT_PATH;
    }
    const char *path = conf_text(conf, setting);
    if (path[0] == '\0' || conf_bool(conf, SETTING_NM_CGROUP_MOUNT)) {
        site->base = g_strdup(mount->point);
    } else if ((mount = mounts_find_at(mounts, site->controller, path, &site->base)) == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "it is not mounted in %s, which %s names",
                    path, setting_name(setting));
    }
    return mount;
}

/* Version 2 allows no process in a cgroup that passes controllers down, so this one makes way. */
static bool step_down(const Conf *conf, Site *site, GError **error)
{
    if (g_str_has_suffix(site->base, DAEMON_LEAF)) {
        *strrchr(site->base, '/') = '\0';
        return true;
    }
    g_free(site->own);
    site->own = g_strconcat(site->base, DAEMON_LEAF, NULL);
    if (conf_bool(conf, SETTING_NM_RECOVERY)) {
        log_warn("This node cannot be started again in %s while containers run; start it in %s, "
                 "with DelegateSubgroup of systemd 254, or as root without %s",
                 site->base, site->own, setting_name(SETTING_NM_CGROUP_BENEATH_OWN));
    }
    return (mkdir(site->own, 0755) == 0 || errno == EEXIST ||
            fail_errno(error, "cannot create the cgroup %s", site->own)) &&
           control_write_number(site->own, CONTROL_PROCESSES, getpid(), error);
}

static bool find_site(const Conf *conf, const Host *host, const GPtrArray *mounts, Site *site,
                      GError **error)
{
    const Mount *mount = find_configured(conf, mounts, site, error);
    if (mount == NULL) {
        return false;
    }
    site->version = mount->version == 2 ? &CGROUP_V2 : &CGROUP_V1;
    site->own = mount_own_cgroup(mount, site->controller, host->membership);
    if (!conf_bool(conf, SETTING_NM_CGROUP_BENEATH_OWN)) {
        return true;
    }
    if (site->own == NULL) {
        return fail(error, ERROR_CONFIG, "this process's own cgroup is not in %s", mount->point);
    }
    g_free(site->base);
    site->base = g_strdup(site->own);
    return mount->version == 1 || step_down(conf, site, error);
}

static char *find_junction(const char *own, const char *directory)
{
    g_autofree char *common = g_strdup(own);
    while (path_within(directory, common) == NULL) {
        *strrchr(common, '/') = '\0';
    }
    return g_build_filename(common, CONTROL_PROCESSES, NULL);
}

static char *make_directory(const Conf *conf, const Site *site, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) path = g_string_new(site->base);
    for (const char *const *step = steps_of(conf, arena); *step != NULL; step++) {
        if (!site->version->pass_down(path->str, site->controller, error)) {
            return NULL;
        }
        g_string_append_printf(path, "/%s", *step);
        if (mkdir(path->str, 0755) != 0 && errno != EEXIST) {
            error_set_errno(error, "cannot create the cgroup %s", path->str);
            return NULL;
        }
    }
    return site->version->pass_down(path->str, site->controller, error) ? g_strdup(path->str)
                                                                        : NULL;
}

/* A cap from an earlier run is lifted, as Hadoop does. */
static bool cap_all(const Hierarchy *hierarchy, const Host *host, GError **error)
{
    bool is_all = hierarchy->processors >= host->processors;
    return hierarchy->of[CONTROLLER_CPU].version->cap_cpu(
        hierarchy->of[CONTROLLER_CPU].directory,
        is_all ? CPU_NO_QUOTA : cpu_quota_us(hierarchy->processors), error);
}

static bool add_controller(Hierarchy *hierarchy, const Host *host, const GPtrArray *mounts,
                           Controller controller, GError **error)
{
    if (controller == CONTROLLER_DEVICES && geteuid() != 0) {
        return fail(error, ERROR_CONFIG, "only a NodeManager that starts as root can");
    }
    g_auto(Site) site = {.controller = CONTROLLER_NAMES[controller]};
    char *directory = NULL;
    if (!find_site(hierarchy->conf, host, mounts, &site, error) ||
        (directory = make_directory(hierarchy->conf, &site, error)) == NULL) {
        return false;
    }
    log_info("Containers get the %s controller of cgroup v%d, in %s", site.controller,
             site.version->number, directory);
    hierarchy->of[controller].directory = directory;
    hierarchy->of[controller].version = site.version;
    if (!g_ptr_array_find_with_equal_func(hierarchy->directories, directory, g_str_equal, NULL)) {
        g_ptr_array_add(hierarchy->directories, directory);
    }
    if (site.version->number == 2 && site.own != NULL && hierarchy->junction == NULL) {
        hierarchy->junction = find_junction(site.own, directory);
    }
    return controller != CONTROLLER_CPU || cap_all(hierarchy, host, error);
}

Hierarchy *hierarchy_open(const Conf *conf, const Host *host, GError **error)
{
    if (!hierarchy_check(conf, error)) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_NM_CGROUP_HIERARCHY));
        return NULL;
    }
    double percent = (double)MIN(conf_int(conf, SETTING_NM_CPU_PERCENT), 100);
    g_autoptr(Hierarchy) hierarchy = g_new(Hierarchy, 1);
    *hierarchy = (Hierarchy){
        .conf = conf,
        .directories = g_ptr_array_new(),
        .processors = host->processors * percent / 100,
        .vcores = host->vcores,
    };
    g_autoptr(GPtrArray) mounts = mounts_parse(host->mountinfo);
    for (Controller each = 0; each < CONTROLLER_COUNT; each++) {
        bool wanted = is_asked_for(conf, each) && (each != CONTROLLER_DEVICES || can_fence(mounts));
        if (wanted && !add_controller(hierarchy, host, mounts, each, error)) {
            g_prefix_error(error,
                           "%s: cannot use the %s controller: ", setting_name(asker(conf, each)),
                           CONTROLLER_NAMES[each]);
            return NULL;
        }
    }
    return g_steal_pointer(&hierarchy);
}

void hierarchy_free(Hierarchy *hierarchy)
{
    for (Controller each = 0; each < CONTROLLER_COUNT; each++) {
        g_free(hierarchy->of[each].directory);
    }
    g_ptr_array_unref(hierarchy->directories);
    g_free(hierarchy->junction);
    g_free(hierarchy);
}

static bool give(const char *path, uid_t user, gid_t group, GError **error)
{
    return user == geteuid() || chown(path, user, group) == 0 ||
           fail_errno(error, "cannot give %s to the NodeManager's user", path);
}

/* A daemon that starts as root has its launcher, or itself, to open the way. */
static bool check_junction(const Hierarchy *hierarchy, GError **error)
{
    uid_t user = geteuid();
    struct stat status;
    return user == 0 || (stat(hierarchy->junction, &status) == 0 && status.st_uid == user) ||
           fail(error, ERROR_CONFIG,
                "in cgroup v2 no container can join its cgroup unless the NodeManager's user owns "
                "%s; set %s, and under systemd Delegate=yes",
                hierarchy->junction, setting_name(SETTING_NM_CGROUP_BENEATH_OWN));
}

bool hierarchy_delegate(const Hierarchy *hierarchy, uid_t user, gid_t group, GError **error)
{
    if (hierarchy->junction != NULL && !check_junction(hierarchy, error)) {
        return false;
    }
    for (guint i = 0; i < hierarchy->directories->len; i++) {
        if (!give(hierarchy->directories->pdata[i], user, group, error)) {
            return false;
        }
    }
    return true;
}
