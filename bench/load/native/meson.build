lean_schema = custom_target('lean.pb-c',
  input: 'lean.proto',
  output: ['lean.pb-c.c', 'lean.pb-c.h'],
  command: [
    protoc, '-I@CURRENT_SOURCE_DIR@', '-I@SOURCE_ROOT@/src', '-I' + protobuf_includes,
    '--c_out=@OUTDIR@', '@INPUT@',
  ],
)
load_generator_sources = [
  lean_schema,
  files(
    'answer.c', 'commands.c', 'ledger.c', 'main.c', 'master.c', 'nodes.c', 'pacer.c', 'records.c',
    'setup.c',
  ),
]
