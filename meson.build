project('weft', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.61',
  default_options: [
    'b_pie=true',
    'buildtype=debugoptimized',
    'c_std=c17',
    'warning_level=2',
    'werror=true',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWEFT_VERSION="@0@"'.format(meson.project_version()),
  # The oldest GLib that Weft supports is RHEL 9's.
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wjump-misses-init',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wwrite-strings',
  ),
  language: 'c',
)

# tests/system/test_protections.py reads these off the programs.
protections = ['-fstack-protector-strong']
foreach flag : ['-fstack-clash-protection', '-fcf-protection=full', '-mbranch-protection=standard']
  # On a processor that lacks one, clang only warns.
  if cc.compiles('int n;', args: [flag, '-Werror'], name: flag)
    protections += flag
  endif
endforeach
# It needs the optimiser, and hides calls from the sanitizers. A distribution's own level stands.
if (get_option('optimization') in ['1', '2', '3', 's'] and get_option('b_sanitize') == 'none'
    and cc.get_define('_FORTIFY_SOURCE', args: '-O2') == '')
  has_level_3 = cc.compiles('#include <string.h>', args: ['-O2', '-D_FORTIFY_SOURCE=3', '-Werror'],
    name: '_FORTIFY_SOURCE=3',
  )
  protections += '-D_FORTIFY_SOURCE=@0@'.format(has_level_3 ? 3 : 2)
endif
add_project_arguments(protections, language: 'c')
# Optimising across files makes the code as it links.
add_project_link_arguments(protections, '-Wl,-z,relro,-z,now,-z,noexecstack', language: 'c')

# GCC has a macro for this, but older versions of clang have none.
if get_option('b_sanitize').contains('address')
  add_project_arguments('-DWEFT_ADDRESS_SANITIZER', language: 'c')
endif
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# ZooKeeper's client has no pkg-config file. The function that is asked for came with 3.7.
zookeeper = cc.find_library('zookeeper_mt',
  has_headers: 'zookeeper/zookeeper.h',
  required: get_option('zookeeper'),
)
if zookeeper.found() and not cc.has_function('zoo_set_servers_resolution_delay', dependencies: zookeeper)
  assert(not get_option('zookeeper').enabled(), 'The ZooKeeper client is older than 3.7')
  zookeeper = dependency('', required: false)
endif
if zookeeper.found()
  add_project_arguments('-DHAVE_ZOOKEEPER', language: 'c')
endif
cyrus_sasl = dependency('libsasl2', include_type: 'system', required: get_option('zookeeper_library') != '')
if zookeeper.found() and get_option('zookeeper_library') != ''
  zookeeper = declare_dependency(link_args: get_option('zookeeper_library'))
endif
zookeeper_has_sasl = (zookeeper.found() and cyrus_sasl.found() and
  cc.has_function('zookeeper_init_sasl', dependencies: [zookeeper, cyrus_sasl]))
summary('ZooKeeper', zookeeper.found(), bool_yn: true)
summary('ZooKeeper with SASL', zookeeper_has_sasl, bool_yn: true)

libraries = [
  dependency('glib-2.0', version: '>= 2.68', include_type: 'system'),
  dependency('jansson', include_type: 'system'),
  dependency('krb5', version: '>= 1.19', include_type: 'system'),
  dependency('krb5-gssapi', include_type: 'system'),
  dependency('libarchive', include_type: 'system'),
  dependency('libcrypto', version: '>= 3.0', include_type: 'system'),
  dependency('libevent', version: '>= 2.1', include_type: 'system'),
  dependency('libevent_openssl', include_type: 'system'),
  dependency('libssl', include_type: 'system'),
  dependency('libprotobuf-c', include_type: 'system'),
  dependency('libxml-2.0', include_type: 'system'),
  dependency('sqlite3', version: '>= 3.34', include_type: 'system'),
  dependency('threads'),
  dependency('zlib', include_type: 'system'),
  cc.find_library('m'),
  zookeeper,
  zookeeper_has_sasl ? cyrus_sasl : [],
]

subdir('shim')
subdir('web')
subdir('src')
subdir('services')
weft = executable('weft', 'src/cli/main.c',
  dependencies: whole_weft_dep,
  link_args: optimises_whole ? ['-flto=auto'] : [],
  install: true,
)

# The NodeManager looks for these beside its own executable.
node_programs = [
  executable('weft-shim', shim_sources, install: true),
  executable('weft-fetch', fetcher_sources, dependencies: weft_dep, install: true),
  executable('weft-upload', uploader_sources, dependencies: weft_dep, install: true),
]

# And for this script, if it has a service that is a Java class.
foreach file : services_files
  configure_file(input: file, output: '@PLAINNAME@', copy: true)
endforeach

executable('settings-page', 'scripts/settings_page.c', dependencies: weft_dep)

executable('fs-probe', 'tests/interop/probe.c', dependencies: weft_dep)

subdir('bench/engine')
executable('bench-engine', bench_engine_sources, dependencies: weft_dep)

subdir('bench/load/native')
executable('load-generator', load_generator_sources, dependencies: weft_dep)

subdir('tests')
