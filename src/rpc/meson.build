sources += files(
  'channel.c',
  'client.c',
  'client_login.c',
  'errors.c',
  'frame.c',
  'protocols.c',
  'server.c',
  'server_call.c',
  'server_connection.c',
  'server_login.c',
)
