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

# Each library's name to pkg-config, its oldest version, and its package on Debian and on Fedora.
needed = [
  ['glib-2.0', '2.68', 'libglib2.0-dev', 'glib2-devel'],
  ['jansson', '', 'libjansson-dev', 'jansson-devel'],
  ['krb5', '1.19', 'libkrb5-dev', 'krb5-devel'],
  ['krb5-gssapi', '', 'libkrb5-dev', 'krb5-devel'],
  ['libarchive', '', 'libarchive-dev', 'libarchive-devel'],
  ['libcrypto', '3.0', 'libssl-dev', 'openssl-devel'],
  ['libevent', '2.1', 'libevent-dev', 'libevent-devel'],
  ['libevent_openssl', '', 'libevent-dev', 'libevent-devel'],
  ['libssl', '', 'libssl-dev', 'openssl-devel'],
  ['libprotobuf-c', '1.4', 'libprotobuf-c-dev', 'protobuf-c-devel'],
  ['libxml-2.0', '', 'libxml2-dev', 'libxml2-devel'],
  ['sqlite3', '3.34', 'libsqlite3-dev', 'sqlite-devel'],
  ['zlib', '', 'zlib1g-dev', 'zlib-devel'],
]
libraries = []
missing = []
foreach row : needed
  version = row[1] == '' ? [] : ['>= ' + row[1]]
  library = dependency(row[0], version: version, include_type: 'system', required: false)
  libraries += library
  if not library.found()
    old = dependency(row[0], required: false)
    if old.found()
      error('Weft needs @0@ @1@, and this system has @2@; build on a later release of it'.format(
        row[0], row[1], old.version(),
      ))
    endif
    missing += [[' '.join([row[0]] + version), row[2], row[3]]]
  endif
endforeach

protoc = find_program('protoc-c', required: false)
protobuf_c = dependency('libprotobuf-c', required: false)
if not protoc.found()
  missing += [['protoc-c', 'protobuf-c-compiler', 'protobuf-c-compiler']]
elif protobuf_c.found()
  # protobuf-c's own schema imports one of protobuf's, which is in another package.
  protobuf_includes = protobuf_c.get_variable('includedir')
  trial = ['-I' + protobuf_includes, '-o/dev/null', 'protobuf-c/protobuf-c.proto']
  if run_command(protoc, trial, check: false).stderr().contains('descriptor.proto')
    missing += [['google/protobuf/descriptor.proto', 'libprotobuf-dev', 'protobuf-devel']]
  endif
endif

# All that is missing is named at once.
if missing.length() > 0
  if not find_program('pkg-config', 'pkgconf', required: false).found()
    missing = [['pkg-config', 'pkg-config', 'pkgconf-pkg-config']]
  endif
  columns = []
  foreach column : [0, 1, 2]
    words = []
    foreach row : missing
      words += row[column] in words ? [] : [row[column]]
    endforeach
    columns += [words]
  endforeach
  error('Weft needs @0@; install @1@ (Debian, Ubuntu) or @2@ (Fedora, RHEL)'.format(
    ', '.join(columns[0]), ' '.join(columns[1]), ' '.join(columns[2]),
  ))
endif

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

libraries += [
  dependency('threads'),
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

subdir('packaging')

if get_option('tests')
  executable('settings-page', 'scripts/settings_page.c', dependencies: weft_dep)
  executable('fs-probe', 'tests/interop/probe.c', dependencies: weft_dep)
  subdir('bench/engine')
  executable('bench-engine', bench_engine_sources, dependencies: weft_dep)
  subdir('bench/load/native')
  executable('load-generator', load_generator_sources, dependencies: weft_dep)
  subdir('tests')
endif
