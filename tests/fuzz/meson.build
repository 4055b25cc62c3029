# Each name stands for fuzz_NAME.c. Its first inputs, if it has any, are the files in seeds/NAME/.
fuzz_targets = [
  'acl',
  'aggregated',
  'allocations',
  'arguments',
  'bean_pattern',
  'credentials',
  'decode',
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
  'log_cursor',
  'log_policy',
  'lookup_answer',
  'name_rules',
  'page',
  'queues',
  'sasl',
  'shim',
  'shuffle_index',
  'shuffle_request',
  'site',
  'sls',
  'submission',
  'workload',
  'writer',
  'xml_body',
  'zookeeper',
]

foreach name : fuzz_targets
  source = 'fuzz_@0@.c'.format(name)
  if get_option('fuzz')
    executable('fuzz-' + name, source, dependencies: weft_dep, link_args: '-fsanitize=fuzzer')
  else
    # Compiled all the same, so that a change of interface cannot leave a target behind.
    static_library('fuzz-' + name, source, dependencies: weft_dep)
  endif
endforeach
