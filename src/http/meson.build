sources += files(
  'client.c',
  'large_body.c',
  'relay.c',
  'reply.c',
  'request.c',
  'router.c',
  'server.c',
  'writer.c',
  'xml_body.c',
)
