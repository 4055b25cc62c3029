sources += files(
  'conf.c',
  'findings.c',
  'gaps.c',
  'properties.c',
  'reader.c',
  'resources.c',
  'settings.c',
  'spelling.c',
  'unread.c',
  'value.c',
  'writer.c',
  'xml_file.c',
)
