sources += files(
  'elector.c',
  'identity.c',
  zookeeper.found() ? 'lock.c' : 'no_lock.c',
)
