unit_tests += {'fs': files('test_fetch.c', 'test_tree.c')}
