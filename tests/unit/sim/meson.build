unit_tests += {'sim': files('test_measures.c', 'test_play.c', 'test_sls.c', 'test_typed.c')}
