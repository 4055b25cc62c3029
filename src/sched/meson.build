sources += files('queue_spec.c')
