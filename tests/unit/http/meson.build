unit_tests += {'http': files(
  'site.c',
  'test_client.c',
  'test_cookie.c',
  'test_server.c',
  'test_tls.c',
  'test_turns.c',
  'test_writer.c',
)}
