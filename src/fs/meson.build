sources += files('fetch.c', 'tree.c')
fetcher_sources = files('fetcher/main.c', 'fetcher/unpack.c')
