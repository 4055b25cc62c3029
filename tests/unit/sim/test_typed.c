#include "sim/typed.h"
#include "sim/words.h"
#include "test.h"

#include <string.h>

static Workload *read_text(const char *text)
{
    Workload *workload = workload_new();
    g_autoptr(GError) error = NULL;
    typed_read(workload, "w", text, strlen(text), &error);
    g_assert_no_error(error);
    return workload;
}

static const AppGroup *app_at(const Workload *workload, guint index)
{
    return &g_array_index(workload->apps, AppGroup, index);
}

static void assert_refused(const char *text, size_t size, const char *message)
{
    g_autoptr(Workload) workload = workload_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(typed_read(workload, "w", text, size, &error));
    assert_contains(error->message, message);
}

TEST(typed, nodes_and_labels)
{
    g_autoptr(Workload) workload = read_text(
        "weft-workload 1\n"
        "nodes 20 size=1.5T,16,gpu=2 name=big racks=4 labels=gpu&ssd joins=1m lost=1h30m\n"
        "nodes 1 size=4096\n"
        "label ssd shared\n");
    const NodeGroup *nodes = (const NodeGroup *)workload->nodes->data;
    g_assert_cmpint(workload->node_count, ==, 21);
    g_assert_true(resource_equal(nodes[0].size, &(Resource){{1536 * 1024, 16, 2}}));
    g_assert_cmpstr(workload->types.type[RESOURCE_FIRST_CUSTOM].name, ==, "gpu");
    g_assert_cmpstrv(nodes[0].labels, ((const char *[]){"gpu", "ssd", NULL}));
    g_assert_cmpint(nodes[0].racks, ==, 4);
    g_assert_cmpint(nodes[0].joins_ms, ==, 60000);
    g_assert_cmpint(nodes[0].lost_ms, ==, 5400000);
    g_assert_true(resource_equal(nodes[1].size, &(Resource){{4096, 8}}));
    g_assert_false(g_array_index(workload->labels, WorkloadLabel, 0).is_shared);
    g_assert_true(g_array_index(workload->labels, WorkloadLabel, 1).is_shared);
}

TEST(typed, a_name_that_is_made_up_avoids_those_taken)
{
    g_autoptr(Workload) workload = read_text("nodes 1 size=1G name=node2\nnodes 1 size=1G\n");
    g_assert_cmpstr(g_array_index(workload->nodes, NodeGroup, 1).name, ==, "node3");
}

TEST(typed, applications_and_stages)
{
    g_autoptr(Workload) workload = read_text(
        "app etl queue=prod user=ann groups=a,b priority=3 label=\"gpu | !spot\" master=2G\n"
        "  tasks 100..200 size=4G,2 time=500ms..1.5m priority=-1 prefer=h1,/r2 after=10s\n"
        "  # between\n"
        "  tasks 5 size=1G time=1d\n"
        "  then 10 size=8G time=0\n"
        "app master=none rate=120/h at=1h until=3h\n"
        "app every=10s..50s until=95s\n");
    const AppGroup *etl = app_at(workload, 0);
    g_assert_cmpstr(etl->label, ==, "gpu | !spot");
    g_assert_cmpstrv(etl->user_groups, ((const char *[]){"a", "b", NULL}));
    g_assert_true(etl->has_priority && etl->priority == 3);
    g_assert_true(resource_equal(etl->master_size, &(Resource){{2048, 1}}));
    g_assert_cmpuint(etl->group_count, ==, 3);
    const TaskGroup *groups = etl->groups;
    g_assert_true(groups[0].count.low == 100 && groups[0].count.high == 200);
    g_assert_true(groups[0].duration_ms.low == 500 && groups[0].duration_ms.high == 90000);
    g_assert_true(groups[0].priority == -1 && groups[0].delay_ms == 10000);
    g_assert_cmpstrv(groups[0].places, ((const char *[]){"h1", "/r2", NULL}));
    g_assert_true(groups[0].stage == groups[1].stage && groups[2].stage > groups[1].stage);

    const AppGroup *stream = app_at(workload, 1);
    g_assert_true(stream->is_unmanaged && stream->is_poisson && stream->gap_ms.low == 30000);
    g_assert_cmpint(stream->copies, ==, 240);
    g_assert_cmpstr(stream->queue, ==, "default");
    g_assert_cmpint(app_at(workload, 2)->copies, ==, 4);
}

TEST(typed, the_same_however_it_is_typed)
{
    static const char *const TEXTS[] = {
        "\357\273\277app x\r\ntasks 1..2 size=4G,2 time=1m\r\n",
        "APP x\rTasks 1..2 SIZE=4gb,2 Time=1MIN",
        "\n\t app \"x\"  \n\n tasks 1 .. 2\xc2\xa0size = 4GiB , 2\ttime=60s  # note\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        g_autoptr(Workload) workload = read_text(TEXTS[i]);
        const TaskGroup *tasks = app_at(workload, 0)->groups;
        g_assert_cmpstr(app_at(workload, 0)->name, ==, "x");
        g_assert_true(tasks->count.high == 2 && tasks->duration_ms.low == 60000);
        g_assert_true(resource_equal(tasks->size, &(Resource){{4096, 2}}));
    }
}

TEST(typed, any_text_is_read_back)
{
    static const char *const NAMES[] = {
        "plain", "", "a b", "x=y", "#", "\"\\", "two\nlines\r", "\xff\x1b", "né", "..", "a,",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autoptr(GString) text = g_string_new("app ");
        words_append(text, NAMES[i]);
        g_string_append(text, " queue=");
        words_append(text, NAMES[i]);
        g_string_append(text, " user=ann");
        g_autoptr(Workload) workload = read_text(text->str);
        g_assert_cmpstr(app_at(workload, 0)->name, ==, NAMES[i]);
        g_assert_cmpstr(app_at(workload, 0)->queue, ==, NAMES[i]);
        g_assert_cmpstr(app_at(workload, 0)->user, ==, "ann");
    }
}

TEST(typed, a_mistake_has_its_line_and_cause)
{
    static const char *const CASES[][2] = {
        {"\r\n\r\nnode 3 size=1G", "w:3: no line begins with \"node\"; did you mean nodes?"},
        {"queue=a", "w:1: a line begins with nodes, label, app, tasks or then"},
        {"weft-workload 2", "w:1: the workload is of version 2"},
        {"app\nweft-workload 1", "w:2: weft-workload must come first"},
        {"nodes size=1G", "w:1: nodes must be followed by their number"},
        {"nodes 3", "w:1: size is missing"},
        {"nodes 0 size=1G", "w:1: a cluster has from 1 to 200000 nodes"},
        {"nodes 3 size=1X", "w:1: size: \"1X\" is not a size"},
        {"nodes 3 size=1G,2,3", "w:1: size: vcores is given twice"},
        {"nodes 3 size=1G size=2G", "w:1: size is given twice"},
        {"nodes 3 size=1G joins=2m lost=1m", "w:1: nodes cannot be lost before they have joined"},
        {"nodes 2 size=1G name=a\nnodes 1 size=1G name=a-2", "w:2: there is a node called a-2"},
        {"label gpu mine", "w:1: a label is shared or exclusive"},
        {"app qeue=a", "w:1: app has no \"qeue\"; did you mean queue?"},
        {"app my job", "w:1: \"job\" is not KEY=VALUE"},
        {"app \"my job", "w:1: a quote is not closed"},
        {"app \"\\x00\"", "w:1: between quotes, a backslash"},
        {"app queue= user=ann", "w:1: queue has no value"},
        {"app at=5", "w:1: at: \"5\" is not a time with its unit"},
        {"app at=4000d", "w:1: at: \"4000d\" is more than 3650 days"},
        {"app every=1m", "w:1: every needs copies or until"},
        {"app until=1m", "w:1: until needs a rate"},
        {"app rate=0/h copies=2", "w:1: rate: \"0/h\" is not a rate"},
        {"app rate=1/h every=1m", "w:1: give every or rate, but not both"},
        {"app rate=1000/s until=1d", "w:1: a workload may have at most 1000000 applications"},
        {"app\nnodes 1 size=1G\ntasks 1 size=1G time=1s", "w:3: tasks must follow"},
        {"app\ntasks 1 size=1G", "w:2: time is missing"},
        {"app\ntasks 5..2 size=1G time=1s", "w:2: the range of the number of tasks ends before"},
        {"app\ntasks -1 size=1G time=1s", "w:2: \"-1\" is not a whole number"},
        {"\napp copies=1000\ntasks 10000000 size=1G time=1s\napp",
         "w:2: a workload may have at most 1000000000 tasks"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        assert_refused(CASES[i][0], strlen(CASES[i][0]), CASES[i][1]);
    }
    assert_refused("a\0p\0p\0", 6, "w:1: the line has a NUL byte");
    g_autofree char *endless = g_strnfill(TYPED_MAX_LINE + 1, 'x');
    assert_refused(endless, TYPED_MAX_LINE + 1, "w:1: a line may have at most");
}
