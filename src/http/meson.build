sources += files(
  'client.c',
  'reply.c',
  'request.c',
  'router.c',
  'server.c',
  'writer.c',
)
