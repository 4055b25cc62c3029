unit_tests += {
  'os': files(
    'test_batcher.c', 'test_child.c', 'test_crowd.c', 'test_lag.c', 'test_log.c', 'test_loop.c',
    'test_net.c', 'test_worker.c',
  ),
}
