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

# Optimising across files saves a tenth of a busy ResourceManager's time. It makes linking slow, so
# the objects hold ordinary code too, and only `weft` itself is linked that way.
optimises_whole = cc.get_id() == 'gcc' and get_option('optimization') in ['2', '3']

libweft = static_library('weft', sources, generated_headers,
  include_directories: includes,
  dependencies: libraries,
  c_args: optimises_whole ? ['-flto', '-ffat-lto-objects'] : [],
  # Only programs link it. As code for a shared library, no public function could be inlined.
  pic: false,
)
whole_weft_dep = declare_dependency(
  link_with: libweft,
  sources: generated_headers,
  include_directories: includes,
  dependencies: libraries,
)
weft_dep = declare_dependency(
  dependencies: whole_weft_dep,
  link_args: optimises_whole and not get_option('b_lto') ? ['-fno-lto'] : [],
)

# Compiled all the same, so that a change of interface cannot break a build without ZooKeeper.
static_library('no-lock', 'ha/no_lock.c', dependencies: weft_dep)
if zookeeper.found() and cyrus_sasl.found()
  static_library('other-sasl', zookeeper_has_sasl ? 'zk/no_sasl.c' : 'zk/sasl.c', dependencies: weft_dep)
endif
