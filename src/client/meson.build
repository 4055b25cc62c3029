sources += files('client.c', 'retry.c')
