sources += files(
  'batcher.c',
  'child.c',
  'clock.c',
  'command.c',
  'lag.c',
  'log.c',
  'loop.c',
  'net.c',
  'refusals.c',
  'resolver.c',
  'worker.c',
)
