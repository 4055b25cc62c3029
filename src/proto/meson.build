# Each NAME.proto becomes "proto/NAME.pb-c.h". Field numbers, types and defaults are Hadoop's, and
# tests/interop/schema checks that they are.
protoc_command = [
  protoc, '-I@SOURCE_ROOT@/src', '-I' + protobuf_includes, '--c_out=@BUILD_ROOT@/src', '@INPUT@',
]
schema_names = [
  'admin', 'blocks', 'client', 'containers', 'ha', 'ipc', 'launch', 'master', 'namenode',
  'records', 'recovery', 'reports', 'store', 'tokens', 'tracker',
]
foreach name : schema_names
  generated = custom_target(name + '.pb-c',
    input: name + '.proto',
    output: [name + '.pb-c.c', name + '.pb-c.h'],
    command: protoc_command,
  )
  sources += generated[0]
  generated_headers += generated[1]
endforeach

sources += files('build.c', 'check.c', 'codec.c', 'convert.c', 'hot.c', 'text.c', 'wire.c', 'writable.c')
