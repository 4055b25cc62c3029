sources += files(
  'arena.c',
  'error.c',
  'hash.c',
  'ids.c',
  'resource.c',
  'resource_types.c',
)
