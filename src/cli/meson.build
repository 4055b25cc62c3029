# All but main.c, which the top meson.build links, so that the tests can have their own main().
sources += files(
  'arguments.c',
  'message.c',
  'run/console.c',
  'run/launch_line.c',
  'run/log_cursor.c',
  'table.c',
  'units.c',
)
