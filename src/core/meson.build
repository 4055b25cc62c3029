sources += files(
  'arena.c',
  'error.c',
  'hash.c',
  'host_port.c',
  'ids.c',
  'resource.c',
  'resource_types.c',
)
