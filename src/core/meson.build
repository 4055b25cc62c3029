sources += files(
  'alarm.c',
  'arena.c',
  'error.c',
  'hash.c',
  'host_port.c',
  'heap.c',
  'histogram.c',
  'ids.c',
  'memory_size.c',
  'resource.c',
  'resource_types.c',
  'slab.c',
)
