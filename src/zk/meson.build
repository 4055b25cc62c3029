sources += files('settings.c', zookeeper_has_sasl ? 'sasl.c' : 'no_sasl.c')
if zookeeper.found()
  sources += files('caller.c', 'session.c')
endif
