sources += files(
  'index.c',
  'outlet.c',
  'outputs.c',
  'reply.c',
  'request.c',
  'shuffle.c',
  'transfer.c',
)
