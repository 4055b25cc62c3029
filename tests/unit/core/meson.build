unit_tests += {
  'core': files('test_arena.c', 'test_decimal.c', 'test_heap.c', 'test_host_port.c', 'test_ids.c', 'test_list.c', 'test_redact.c', 'test_resource.c', 'test_slab.c', 'test_turnstile.c'),
}
