# Each name stands for fuzz_NAME.c. Its first inputs, if it has any, are the files in seeds/NAME/.
fuzz_targets = [
  'acl',
  'aggregated',
  'allocations',
  'arguments',
  'bean_pattern',
  'cookie',
  'credentials',
  'decode',
  'delegation',
  'digest',
  'environment',
  'executor_rules',
  'expression',
  'filesystem',
  'hdfs_packet',
  'hdfs_transfer',
  'host_files',
  'hot',
  'http',
  'ipc',
  'isolation',
  'label_store',
  'launch',
  'launcher_request',
  'log_cursor',
  'log_policy',
  'lookup_answer',
  'name_rules',
  'names',
  'page',
  'queues',
  'sasl',
  'shim',
  'shuffle_index',
  'shuffle_request',
  'site',
  'sls',
  'submission',
  'unpack',
  'workload',
  'writer',
  'xml_body',
  'zookeeper',
]

# These run a whole daemon, on the unit tests' rigs and behind fence.c.
rm_rig = files('../unit/rm/site.c', 'converse.c', 'draw.c', 'fence.c')
nm_rig = files(
  '../unit/contains.c', '../unit/nm/rig.c', '../unit/scratch.c',
  'converse.c', 'draw.c', 'fence.c', 'node.c',
)
rigged_targets = {
  'nm_calls': nm_rig,
  'nm_rest': nm_rig,
  'nm_state': nm_rig,
  'rm_calls': rm_rig,
  'rm_records': rm_rig,
  'rm_rest': rm_rig,
  'settings': files('../unit/scratch.c', 'fence.c'),
}
rig_sources = rm_rig + nm_rig
foreach name, rig : rigged_targets
  source = 'fuzz_@0@.c'.format(name)
  rig_sources += source
  if get_option('fuzz')
    executable('fuzz-' + name, source, rig,
      include_directories: '../unit',
      dependencies: weft_dep,
      link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=getaddrinfo,--wrap=posix_spawnp'],
      link_depends: node_programs,
    )
  endif
endforeach
if not get_option('fuzz')
  static_library('fuzz-rigged', rig_sources, include_directories: '../unit', dependencies: weft_dep)
endif

# What these try is part of another program than `weft`.
foreign_sources = {'unpack': files('../../src/fs/fetcher/unpack.c')}

foreach name : fuzz_targets
  source = ['fuzz_@0@.c'.format(name), foreign_sources.get(name, [])]
  if get_option('fuzz')
    executable('fuzz-' + name, source,
      include_directories: '../unit',
      dependencies: weft_dep,
      link_args: '-fsanitize=fuzzer',
    )
  else
    # Compiled all the same, so that a change of interface cannot leave a target behind.
    static_library('fuzz-' + name, source, include_directories: '../unit', dependencies: weft_dep)
  endif
endforeach
