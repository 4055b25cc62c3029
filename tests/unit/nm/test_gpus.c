/*
 * GPUs that are only numbers, and an nvidia-smi that is a script. The fence is in test_enclosure.c.
 */
#include "nm/gpus/pool.h"
#include "nm/rig.h"

#include <sys/stat.h>

#define PLUGINS "yarn.nodemanager.resource-plugins"
#define WITH_GPUS                                                                              \
    "yarn.resource-types", GPU_RESOURCE, PLUGINS, GPU_RESOURCE, "weft.nodemanager.gpus.fence", \
        "false"
#define LISTED(devices) WITH_GPUS, PLUGINS ".gpu.allowed-gpu-devices", devices

#define REPORT                                                                                \
    "<?xml version=\"1.0\" ?>\r\n<!DOCTYPE nvidia_smi_log SYSTEM \"nvsmi_device_v12.dtd\">\n" \
    "<nvidia_smi_log><attached_gpus>2</attached_gpus>\n"                                      \
    "<gpu id=\"0:04:00.0\"><minor_number>3</minor_number><name>caf\xe9</name></gpu>\n"        \
    "<gpu id=\"0:82:00.0\"><mig><gpu/><minor_number>9</minor_number></mig>\n"                 \
    "<minor_number> 0 </minor_number></gpu></nvidia_smi_log>\n"

TEST(gpus, a_list_is_read_in_the_order_of_its_indexes)
{
    GpuList gpus;
    g_assert_true(gpus_parse_list(SETTINGS("5 : 0", "1:63"), &gpus, NULL));
    g_assert_cmpmem(gpus.at, gpus.count * sizeof(Gpu), ((Gpu[]){{1, 63}, {5, 0}}), 2 * sizeof(Gpu));
    for (const char *const *bad =
             SETTINGS("1", "1:", "-1:2", "1:64", "1:2:3", "0:7", "7:0", "auto");
         *bad != NULL; bad++) {
        g_assert_false(gpus_parse_list(SETTINGS("0:0", *bad), &gpus, NULL));
    }
}

TEST(gpus, a_report_gives_each_its_minor_number)
{
    GpuList gpus;
    g_assert_true(gpus_parse_report(REPORT, &gpus, NULL));
    g_assert_cmpmem(gpus.at, gpus.count * sizeof(Gpu), ((Gpu[]){{0, 3}, {1, 0}}), 2 * sizeof(Gpu));
    for (const char *const *bad = SETTINGS("", "words", "<l><gpu>", "<l><gpu/></l>",
                                           "<l><gpu><minor_number>N/A</minor_number></gpu></l>");
         *bad != NULL; bad++) {
        g_assert_false(gpus_parse_report(*bad, &gpus, NULL));
    }
}

static bool try_discovery(Rig *rig, const char *script, const char *name, const char *value,
                          GError **error)
{
    chmod(scratch_write(rig->scratch, "bin/nvidia-smi",
                        arena_printf(rig->arena, "#!/bin/sh\n%s\n", script)),
          0755);
    return rig_try_node(rig,
                        SETTINGS(WITH_GPUS, PLUGINS ".gpu.path-to-discovery-executables",
                                 scratch_path(rig->scratch, "bin"), name, value),
                        error);
}

static int64_t registered_gpus(Rig *rig)
{
    int earlier = rig->registrations;
    RIG_AWAIT(rig, rig->registrations > earlier);
    Resource size;
    g_assert_true(resource_from_proto(conf_resource_types(rig->conf), rig->registration->resource,
                                      &size, NULL));
    return size.amount[RESOURCE_FIRST_CUSTOM];
}

TEST(gpus, those_that_are_discovered_are_offered)
{
    g_autoptr(Rig) rig = rig_new();
    g_assert_true(
        try_discovery(rig, "[ \"$*\" = '-x -q' ] && echo '" REPORT "'", NULL, NULL, NULL));
    g_assert_cmpint(registered_gpus(rig), ==, 2);
    g_assert_true(try_discovery(rig, "exit 9", PLUGINS ".fail-fast", "false", NULL));
    g_assert_cmpint(registered_gpus(rig), ==, 0);
}

TEST(gpus, a_discovery_that_fails_stops_the_start)
{
    const char *const cases[][3] = {
        {"echo no driver; exit 9", "60000", "nvidia-smi: it ended with status 9: no driver"},
        {"echo '<nvidia_smi_log/>'", "60000", "nvidia-smi shows none"},
        {"exec sleep 60", "1", "it did not end within"},
    };
    g_autoptr(Rig) rig = rig_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(try_discovery(rig, cases[i][0], "weft.nodemanager.gpus.discovery-timeout-ms",
                                     cases[i][1], &error));
        assert_contains(error->message, cases[i][2]);
    }
    g_autoptr(GError) error = NULL;
    g_assert_false(rig_try_node(rig, SETTINGS(PLUGINS, GPU_RESOURCE), &error));
    assert_contains(error->message, "yarn.resource-types must list yarn.io/gpu");
}

static void ignore(G_GNUC_UNUSED const GError *error, G_GNUC_UNUSED void *data)
{
}

TEST(gpus, claims_are_met_in_turn_and_named_as_cuda_counts_them)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Arena) arena = arena_new();
    ContainerId id = {0};
    /* The node does not offer GPU 1, so that is never fenced off. */
    GpuPool *pool = gpu_pool_new(loop, &(GpuList){{{0, 7}, {2, 5}, {3, 6}}, 3}, 1000);
    GpuClaim *old = gpu_claim_restore(pool, id, gpu_bit(7));
    GpuClaim *large = gpu_claim_new(pool, id, 3, ignore, NULL);
    GpuClaim *small = gpu_claim_new(pool, id, 2, ignore, NULL);
    g_assert_cmphex(gpu_claim_held(large) | gpu_claim_held(small), ==, 0);
    gpu_claim_free(large);
    g_assert_cmphex(gpu_claim_held(small), ==, gpu_bit(5) | gpu_bit(6));
    g_assert_cmphex(gpu_claim_denied(small), ==, gpu_bit(7));
    g_assert_cmpstr(gpu_claim_variables(small, false, arena)[0].value, ==, "2,3");
    g_assert_cmpstr(gpu_claim_variables(small, true, arena)[0].value, ==, "1,2");
    gpu_claim_free(small);
    gpu_claim_free(old);
    gpu_pool_free(pool);
}

/* It notes its devices in the file `name`, and stays. */
static ContainerId launch(Rig *rig, int64_t gpus, const char *name)
{
    Pb__LaunchSpec *spec =
        rig_spec(rig, arena_printf(rig->arena,
                                   "cd $OUT; echo -n \"${CUDA_VISIBLE_DEVICES-unset}\" >%s.new\n"
                                   "mv %s.new %s; exec sleep 120",
                                   name, name, name));
    rig_add_variable(rig, spec, "CUDA_VISIBLE_DEVICES", "0,1,2");
    ContainerClaims claims = rig_claims(rig);
    claims.resource.amount[RESOURCE_FIRST_CUSTOM] = gpus;
    g_assert_true(rig_try_start(rig, rig_sign(rig, &claims), spec, NULL));
    return claims.id;
}

static void assert_devices(Rig *rig, const char *name, const char *devices)
{
    RIG_AWAIT(rig, scratch_has(rig->scratch, name));
    g_assert_cmpstr(scratch_read(rig->scratch, name), ==, devices);
}

TEST(gpus, a_container_waits_for_those_that_another_still_holds)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), SETTINGS(LISTED("0:0,1:1,2:2")));
    ContainerId first = launch(rig, 2, "first");
    assert_devices(rig, "first", "0,1");
    launch(rig, 1, "second");
    assert_devices(rig, "second", "2");
    ContainerId impatient = launch(rig, 1, "impatient");
    launch(rig, 2, "third");
    launch(rig, 0, "none");
    assert_devices(rig, "none", "");
    rig_assert_end(rig, launch(rig, 4, "greedy"), EXIT_STATUS_UNKNOWN,
                   "4 GPUs, and this node has 3");
    rig_stop(rig, impatient);
    rig_assert_end(rig, impatient, EXIT_STATUS_KILLED_BY_MASTER, "");
    g_assert_false(scratch_has(rig->scratch, "third"));
    rig_stop(rig, first);
    assert_devices(rig, "third", "0,1");
}

TEST(gpus, the_wait_has_an_end)
{
    g_autoptr(Rig) rig =
        rig_start(rig_new(), SETTINGS(LISTED("0:0"), "weft.nodemanager.gpus.wait-ms", "1"));
    ContainerId holder = launch(rig, 1, "holder");
    assert_devices(rig, "holder", "0");
    rig_assert_end(rig, launch(rig, 1, "late"), EXIT_STATUS_ABORTED,
                   container_id_text(holder).text);
}
