sources += files(
  'app.c',
  'attempt.c',
  'container.c',
  'life_cycle.c',
  'node.c',
)
