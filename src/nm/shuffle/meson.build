sources += files(
  'index.c',
  'outlet.c',
  'outputs.c',
  'reply.c',
  'request.c',
  'server.c',
  'transfer.c',
)
