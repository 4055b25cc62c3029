sources += files('records.c', 'sqlite/directory.c', 'sqlite/sql.c', 'sqlite/sqlite.c', 'store.c')
if zookeeper.found()
  sources += files(
    'zookeeper/batch.c',
    'zookeeper/claim.c',
    'zookeeper/commit.c',
    'zookeeper/link.c',
    'zookeeper/read.c',
    'zookeeper/tokens.c',
    'zookeeper/znodes.c',
    'zookeeper/zookeeper.c',
  )
endif
