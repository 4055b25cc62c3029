sources += files(
  'app.c',
  'attempt.c',
  'container.c',
  'exchange.c',
  'life_cycle.c',
  'node.c',
)
