sources += files('settings.c')
if zookeeper.found()
  sources += files('session.c')
endif
