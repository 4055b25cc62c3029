unit_tests += {'client': files('test_client.c')}
