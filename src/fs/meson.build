sources += files('delegation.c', 'dir_lock.c', 'fetch.c', 'tree.c')
sources += files('filesystem.c', 'local.c', 'location.c', 'settings.c', 'wait.c')
subdir('hdfs')
subdir('shell')
fetcher_sources = files(
  'fetcher/download.c',
  'fetcher/local.c',
  'fetcher/main.c',
  'fetcher/remote.c',
  'fetcher/unpack.c',
)
