store_tests = files('rig.c', 'test_check.c', 'test_contract.c', 'test_sqlite.c')
if zookeeper.found()
  store_tests += files('relay.c', 'server.c', 'test_zookeeper.c', 'test_zookeeper_faults.c')
endif
unit_tests += {'store': store_tests}
