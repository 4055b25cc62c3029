unit_tests += {
  'sched': files(
    'chaos.c',
    'chaos_capacity.c',
    'chaos_fair.c',
    'chaos_labels.c',
    'rig.c',
    'rig_settings.c',
    'test_allocate.c',
    'test_apps.c',
    'test_capacity.c',
    'test_expression.c',
    'test_fair.c',
    'test_labels.c',
    'test_nodes.c',
    'test_placement.c',
    'test_properties.c',
  ),
}
