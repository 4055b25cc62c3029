sources += files(
  'child.c',
  'clock.c',
  'command.c',
  'log.c',
  'loop.c',
  'net.c',
  'resolver.c',
  'worker.c',
)
