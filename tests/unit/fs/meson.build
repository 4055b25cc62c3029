unit_tests += {'fs': files('test_dir_lock.c', 'test_fetch.c', 'test_filesystem.c', 'test_hdfs.c', 'test_transfer.c', 'test_tree.c')}
