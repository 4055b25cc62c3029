sources += shim_shared_sources + files(
  'app_tokens.c',
  'audit.c',
  'capacity.c',
  'container.c',
  'container_service.c',
  'container_stages.c',
  'database.c',
  'disks.c',
  'environment.c',
  'isolation.c',
  'janitor.c',
  'keep.c',
  'labels.c',
  'launch_plan.c',
  'layout.c',
  'leftovers.c',
  'log_files.c',
  'machine.c',
  'memory.c',
  'monitor.c',
  'nm.c',
  'recovery.c',
  'registry.c',
  'reporter.c',
  'resize.c',
  'script.c',
  'shim.c',
  'site_environment.c',
  'state.c',
  'workspace.c',
)

subdir('cache')
subdir('health')
subdir('cgroups')
subdir('gpus')
subdir('launcher')
subdir('rest')
subdir('services')
subdir('shuffle')

subdir('aggregation')

generated = custom_target('state.pb-c',
  input: 'state.proto',
  output: ['state.pb-c.c', 'state.pb-c.h'],
  command: protoc_command,
)
sources += generated[0]
generated_headers += generated[1]
