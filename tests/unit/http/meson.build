unit_tests += {'http': files('site.c', 'test_client.c', 'test_server.c', 'test_writer.c')}
