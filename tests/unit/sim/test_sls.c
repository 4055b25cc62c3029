#include "scratch.h"
#include "sim/sls.h"
#include "test.h"

#include <string.h>

/* In these tests an apostrophe stands for a quote. */
static Workload *read_with(const Conf *conf, const char *text, GError **error)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    g_autoptr(Workload) workload = workload_new();
    g_autoptr(SlsReader) reader = sls_reader_new(workload, conf);
    return sls_read(reader, "t.json", json, strlen(json), error) && sls_finish(reader, error)
               ? g_steal_pointer(&workload)
               : NULL;
}

static Workload *try_to_read(const char *text, GError **error)
{
    g_autoptr(Conf) conf = conf_from_pairs((const char *[]){"yarn.resource-types", "gpu", NULL},
                                           ROLE_RESOURCEMANAGER, NULL);
    return read_with(conf, text, error);
}

static Workload *read_good(const char *text)
{
    g_autoptr(GError) error = NULL;
    Workload *workload = try_to_read(text, &error);
    g_assert_no_error(error);
    return workload;
}

static const AppGroup *app_at(const Workload *workload, guint index)
{
    g_assert_cmpuint(index, <, workload->apps->len);
    return &g_array_index(workload->apps, AppGroup, index);
}

static const NodeGroup *node_at(const Workload *workload, guint index)
{
    g_assert_cmpuint(index, <, workload->nodes->len);
    return &g_array_index(workload->nodes, NodeGroup, index);
}

static void assert_size(const Resource *size, int64_t memory_mb, int64_t vcores, int64_t gpus)
{
    g_assert_cmpint(size->amount[RESOURCE_MEMORY], ==, memory_mb);
    g_assert_cmpint(size->amount[RESOURCE_VCORES], ==, vcores);
    g_assert_cmpint(size->amount[RESOURCE_FIRST_CUSTOM], ==, gpus);
}

TEST(sls, a_job_has_hadoops_defaults)
{
    g_autoptr(Workload) workload =
        read_good("\xEF\xBB\xBF{'job.user': null, 'job.tasks': [{'duration.ms': 5}]}\r\n");
    const AppGroup *app = app_at(workload, 0);
    g_assert_cmpstr(app->user, ==, "default");
    g_assert_cmpstr(app->queue, ==, "default");
    g_assert_cmpint(app->copies, ==, 1);
    assert_size(app->master_size, 1024, 1, 0);
    assert_size(app->groups[0].size, 1024, 1, 0);
    g_assert_cmpint(app->groups[0].count.low, ==, 1);
    g_assert_cmpint(app->groups[0].duration_ms.low, ==, 5);
    g_assert_cmpint(workload->node_count, ==, 0);
}

TEST(sls, reduces_follow_maps)
{
    g_autoptr(Workload) workload = read_good(
        "{'am.type': 'mapreduce', 'job.id': 7, 'job.user': 'ann', 'job.queue.name': 'q',"
        " 'job.count': '3', 'job.start.ms': 100, 'job.end.ms': 900, 'job.label.expression': 'x',"
        " 'am.memory-mb': 512, 'am.vcores': 2, 'job.tasks': ["
        "  {'container.type': 'reduce', 'container.start.ms': 10, 'container.end.ms': 50},"
        "  {'count': 4, 'container.start.ms': 1, 'container.end.ms': 2, 'duration.ms': 3,"
        "   'container.duration.ms': '60', 'container.memory-mb': 2048, 'container.gpu': 1,"
        "   'container.host': '/core/r1/h', 'container.priority': 1, 'container.request.delay': 9,"
        "   'container.allocation.id': 2, 'container.execution.type': 'GUARANTEED'}]}");
    const AppGroup *app = app_at(workload, 0);
    g_assert_cmpstr(app->name, ==, "7");
    g_assert_cmpstr(app->user, ==, "ann");
    g_assert_cmpstr(app->queue, ==, "q");
    g_assert_cmpstr(app->label, ==, "x");
    g_assert_cmpint(app->copies, ==, 3);
    g_assert_cmpint(app->arrives_ms, ==, 100);
    assert_size(app->master_size, 512, 2, 0);
    const TaskGroup *maps = &app->groups[0];
    g_assert_cmpint(maps->count.low, ==, 4);
    g_assert_cmpint(maps->duration_ms.low, ==, 60);
    g_assert_cmpint(maps->delay_ms, ==, 0);
    g_assert_cmpint(maps->priority, ==, 20);
    g_assert_cmpstrv(maps->places, ((const char *[]){"h", "/core/r1", NULL}));
    assert_size(maps->size, 2048, 1, 1);
    const TaskGroup *reduces = &app->groups[1];
    g_assert_cmpint(reduces->stage, >, maps->stage);
    g_assert_cmpint(reduces->duration_ms.low, ==, 40);
    g_assert_cmpint(reduces->priority, ==, 10);
}

TEST(sls, a_dag_delays_and_a_stream_lasts)
{
    g_autoptr(Workload) workload = read_good(
        "{'yarn.sls.am.type': 'dag', 'job.tasks': [{'duration.ms': 5, 'container.type': 'reduce',"
        " 'container.request.delay': 70}]}"
        "{'am.type': 'stream', 'job.start.ms': 100, 'job.end.ms': 900,"
        " 'job.tasks': [{'duration.ms': 5, 'container.type': 'stream'}]}");
    g_assert_cmpint(app_at(workload, 0)->groups[0].delay_ms, ==, 70);
    g_assert_cmpint(app_at(workload, 0)->groups[0].stage, ==, 0);
    g_assert_cmpint(app_at(workload, 1)->groups[0].duration_ms.low, ==, 800);
}

#define TRACE_WITH_NODES                                               \
    "{'num.nodes': 3, 'num.racks': 2}"                                 \
    "{'job.tasks': [{'duration.ms': 1, 'container.host': '/r/node1'}," \
    " {'duration.ms': 1, 'container.host': '/r/other'}]}"

TEST(sls, a_trace_counts_and_names_its_nodes)
{
    g_autoptr(Workload) workload = read_good(TRACE_WITH_NODES);
    const char *expected[][2] = {
        {"node0", "/rack0"}, {"node1", "/rack1"}, {"node2", "/rack0"}, {"other", "/r"}};
    g_assert_cmpint(workload->node_count, ==, G_N_ELEMENTS(expected));
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_assert_cmpstr(node_at(workload, i)->name, ==, expected[i][0]);
        g_assert_cmpstr(node_at(workload, i)->rack, ==, expected[i][1]);
        assert_size(node_at(workload, i)->size, 10240, 10, 0);
    }
}

TEST(sls, a_topology_takes_their_place)
{
    g_autoptr(Workload) workload = read_good(
        TRACE_WITH_NODES "{'rack': 'r', 'nodes': [{'node': 'a', 'memory-mb': 2048, 'gpu': 4,"
                         " 'labels': 'x(exclusive=true), y(exclusive = FALSE), z'}]}");
    g_assert_cmpint(workload->node_count, ==, 1);
    g_assert_cmpstr(node_at(workload, 0)->rack, ==, "/r");
    g_assert_cmpstrv(node_at(workload, 0)->labels, ((const char *[]){"x", "y", "z", NULL}));
    assert_size(node_at(workload, 0)->size, 2048, 10, 4);
    for (guint i = 0; i < workload->labels->len; i++) {
        const WorkloadLabel *label = &g_array_index(workload->labels, WorkloadLabel, i);
        g_assert_cmpint(label->is_shared, ==, g_str_equal(label->name, "y"));
    }
}

#define PROPERTY(name, value) "<property><name>" name "</name><value>" value "</value></property>\n"

static Workload *read_with_runner(const char *properties, GError **error)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *text = g_strdup_printf("<configuration>\n%s</configuration>", properties);
    scratch_write(scratch, "conf/sls-runner.xml", text);
    g_autoptr(Conf) conf = conf_load(scratch_path(scratch, "conf"), ROLE_RESOURCEMANAGER, NULL);
    return read_with(conf, TRACE_WITH_NODES, error);
}

TEST(sls, the_runners_file_gives_the_sizes)
{
    g_autoptr(GError) error = NULL;
    static const char SIZES[] = PROPERTY("yarn.sls.nm.memory.mb", " 4096 ") //
        PROPERTY("yarn.sls.nm.vcores", "4")                                 //
        PROPERTY("yarn.sls.am.container.memory", "300")                     //
        PROPERTY("yarn.sls.am.container.vcores", "3")                       //
        PROPERTY("yarn.sls.container.memory.mb", "200")                     //
        PROPERTY("yarn.sls.container.vcores", "2");
    g_autoptr(Workload) workload = read_with_runner(SIZES, &error);
    g_assert_no_error(error);
    assert_size(node_at(workload, 0)->size, 4096, 4, 0);
    assert_size(app_at(workload, 0)->master_size, 300, 3, 0);
    assert_size(app_at(workload, 0)->groups[0].size, 200, 2, 0);

    g_assert_null(read_with_runner(PROPERTY("yarn.sls.nm.vcores", "many"), &error));
    assert_contains(error->message, "sls-runner.xml:2: yarn.sls.nm.vcores: ");
}

#define TASK(members) "{'job.id': 'j', 'job.tasks': [{'duration.ms': 1}, {" members "}]}"

TEST(sls, a_mistake_has_its_line_and_cause)
{
    static const char *const CASES[][2] = {
        {"{'num.nodes': 1}\n\n{'job.id':\n oops}", "t.json:4: this is not JSON: "},
        {"{'num.nodes': 1,\n'num.nodes': 2}", "t.json:2: this is not JSON: duplicate"},
        {"{'num.nodes':\n1},\n{}", "t.json:2: an object should begin here"},
        {"[{'num.nodes': 1}]", "t.json:1: an object should begin here"},
        {"{'num.nodes':\n1}\n{'job.id': 'j'}", "t.json:3: j: \"job.tasks\" must be a list"},
        {"{'num.nodes': 1.5}",
         "\"num.nodes\" must be a whole number from 0 to 200000, and not 1.5"},
        {"{'job.qeue.name': 'q'}", "did you mean \"job.queue.name\"?"},
        {"{'job.user': []}", "\"job.user\" must be a text, and not []"},
        {"{'job.start.ms': 1700000000000}", "\"job.start.ms\" must be a whole number from 0 to"},
        {"{'am.type': 'tez'}", "and not \"tez\""},
        {"{'am.type': 'stream'}", "a stream needs a \"job.end.ms\""},
        {"{'job.tasks': [7]}", "task 1: it must be an object"},
        {TASK(""), "j: task 2: it needs a \"container.duration.ms\""},
        {TASK("'container.start.ms': 5, 'container.end.ms': 4"), "that is after its"},
        {TASK("'duration.ms': 1, 'container.fpga': 1"), "names none of the resource types"},
        {TASK("'duration.ms': 1, 'container.vcores': -1"), "\"container.vcores\" must be"},
        {TASK("'duration.ms': 1, 'container.type': 'sort'"), "must be \"map\" or \"reduce\""},
        {TASK("'duration.ms': 1, 'container.host': 'h'"), "must be /RACK/HOST"},
        {TASK("'duration.ms': 1, 'container.execution.type': 'OPPORTUNISTIC'"), "only GUARANTEED"},
        {"{'jobID': 'job_1', 'mapTasks': []}", "rumen2sls.sh"},
        {"{'num_nodes': 4, 'workloads': []}", "SYNTH"},
        {"{'nodes': []}", "a rack needs a name"},
        {"{'rack': 'r', 'nodes': [{}]}", "rack r: node 1: it needs a name"},
        {"{'rack': 'r', 'nodes': [{'node': 'a'}, {'node': 'a'}]}",
         "node 2: there is a node called"},
        {"{'rack': 'r', 'nodes': [{'node': 'a', 'labels': 'x(y)'}]}", "a label must be NAME"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(try_to_read(CASES[i][0], &error));
        assert_contains(error->message, CASES[i][1]);
    }
}
