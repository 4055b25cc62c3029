sources += files(
  'cgroup.c',
  'control.c',
  'enclosure.c',
  'hierarchy.c',
  'mounts.c',
  'v1.c',
  'v2.c',
)
