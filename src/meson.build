# Each folder adds its files to `sources`, and the headers that it generates to `generated_headers`.
sources = []
generated_headers = []

# From the bottom of the house to its top: see docs/architecture.md.
subdir('core')
subdir('model')
subdir('sched')
subdir('conf')
subdir('os')
subdir('proto')
subdir('auth')
subdir('rpc')
subdir('fs')
subdir('http')
subdir('zk')
subdir('store')
subdir('nm')
subdir('queueconf')
subdir('client')
subdir('logs')
subdir('ha')
subdir('monitoring')
subdir('rm')
subdir('sim')
subdir('cli')

includes = include_directories('.', '..')
libweft = static_library('weft', sources, generated_headers,
  include_directories: includes,
  dependencies: libraries,
  # Only programs link it. As code for a shared library, no public function could be inlined.
  pic: false,
)
weft_dep = declare_dependency(
  link_with: libweft,
  sources: generated_headers,
  include_directories: includes,
  dependencies: libraries,
)

# Compiled all the same, so that a change of interface cannot break a build without ZooKeeper.
static_library('no-lock', 'ha/no_lock.c', dependencies: weft_dep)
