sources += files(
  'writer.c',
)
