#include "conf/directory.h"
#include "test.h"

#define TYPES "yarn.resource-types"
#define ON_NODE "yarn.nodemanager.resource-type."

TEST(resources, the_defaults_are_hadoops)
{
    g_autoptr(Conf) conf = conf_from_pairs(NULL, ROLE_DAEMONS, NULL);
    const Resource found[] = {conf_minimum_allocation(conf), conf_maximum_allocation(conf),
                              conf_node_resource(conf)};
    const Resource expected[] = {resource_of(1024, 1), resource_of(8192, 4), resource_of(8192, 8)};
    g_assert_cmpmem(found, sizeof found, expected, sizeof expected);
}

TEST(resources, a_custom_type_has_a_unit_limits_and_an_amount_on_the_node)
{
    g_autoptr(Conf) conf = examine_site(DOCUMENT(
        PROPERTY(TYPES, "yarn.io/gpu, disk") PROPERTY(TYPES ".disk.units", "Mi")
            PROPERTY(TYPES ".disk.minimum-allocation", "16") PROPERTY(
                TYPES ".yarn.io/gpu.maximum-allocation", "4") PROPERTY(ON_NODE "disk", "2Gi")));
    assert_no_findings(conf);
    int gpu = resource_types_find(conf_resource_types(conf), "yarn.io/gpu");
    int disk = resource_types_find(conf_resource_types(conf), "disk");
    g_assert_cmpint(conf_maximum_allocation(conf).amount[gpu], ==, 4);
    g_assert_cmpint(conf_maximum_allocation(conf).amount[disk], ==, RESOURCE_MAX_AMOUNT);
    g_assert_cmpint(conf_minimum_allocation(conf).amount[disk], ==, 16);
    g_assert_cmpint(conf_node_resource(conf).amount[disk], ==, 2048);
}

TEST(resources, a_types_own_limit_comes_before_the_schedulers)
{
    g_autoptr(Conf) conf =
        examine_site(DOCUMENT(PROPERTY("yarn.scheduler.maximum-allocation-mb", "2048")
                                  PROPERTY(TYPES ".memory-mb.maximum-allocation", "4096")));
    g_assert_cmpint(conf_maximum_allocation(conf).amount[RESOURCE_MEMORY], ==, 4096);
}

TEST(resources, mistakes_are_named)
{
    static const char *const CASES[][2] = {
        {DOCUMENT(PROPERTY(TYPES, "memory")), "\"memory\" is reserved"},
        {DOCUMENT(PROPERTY(TYPES, "1st")), "not a type's name"},
        {DOCUMENT(PROPERTY(TYPES, "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o")), "16"},
        {DOCUMENT(PROPERTY(TYPES, "a") PROPERTY(TYPES ".a.units", "GB")), ":3: " TYPES ".a.units"},
        {DOCUMENT(PROPERTY(TYPES, "vcores") PROPERTY(TYPES ".vcores.units", "m")), "is always"},
        {DOCUMENT(PROPERTY(TYPES, "a") PROPERTY(ON_NODE "a", "-1")), "not an amount"},
        {DOCUMENT(PROPERTY("yarn.scheduler.minimum-allocation-mb", "0")), "at least 1"},
        {DOCUMENT(PROPERTY("yarn.scheduler.minimum-allocation-mb", "9000")), "above the largest's"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Conf) conf = examine_site(CASES[i][0]);
        assert_finding(conf, FINDING_ERROR, CASES[i][1]);
    }
}

TEST(resources, a_node_that_would_offer_nothing_is_warned)
{
    g_autoptr(Conf) conf = examine_site(DOCUMENT(PROPERTY(TYPES, "disk") PROPERTY(
        TYPES ".disk.units", "G") PROPERTY(ON_NODE "disk", "500") PROPERTY(ON_NODE "gpu", "1")));
    assert_finding(conf, FINDING_WARNING, "500 is less than 1G");
    assert_finding(conf, FINDING_WARNING, "gpu: the node offers none of this");
}
