# Each folder of src/ has one program here, whose name is the folder's: `unit_tests` maps it to its files.
unit_tests = {}

subdir('core')
subdir('sched')
subdir('conf')
subdir('os')
subdir('proto')
subdir('auth')
subdir('rpc')
subdir('fs')
subdir('http')
subdir('store')
subdir('queueconf')
subdir('client')
subdir('logs')
subdir('monitoring')
subdir('rm')
subdir('sim')
subdir('shim')
subdir('nm')
subdir('cli')

# Without always-malloc, GLib's slice allocator hides leaks from LeakSanitizer.
test_env = {'G_SLICE': 'always-malloc', 'G_DEBUG': 'gc-friendly'}
foreach name, test_sources : unit_tests
  program = executable('test-' + name, test_sources, 'kdc.c', 'contains.c', 'main.c', 'scratch.c',
    include_directories: '.',
    c_args: '-DDOCS_DIRECTORY="@0@/docs"'.format(meson.project_source_root()),
    dependencies: weft_dep,
  )
  test(name, program, protocol: 'tap', env: test_env, suite: 'unit', timeout: 600,
    depends: node_programs,
  )
endforeach
