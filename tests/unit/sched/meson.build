unit_tests += {
  'sched': files(
    'chaos.c',
    'chaos_capacity.c',
    'rig.c',
    'test_allocate.c',
    'test_apps.c',
    'test_capacity.c',
    'test_nodes.c',
    'test_placement.c',
    'test_properties.c',
  ),
}
