sources += files('client.c')
