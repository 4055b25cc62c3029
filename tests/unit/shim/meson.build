unit_tests += {'shim': files('test_processes.c', 'test_shim.c')}
