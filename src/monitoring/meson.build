sources += files(
  'audit.c',
  'bean_pattern.c',
  'beans.c',
  'conf_page.c',
  'process.c',
  'prometheus.c',
  'rpc_ports.c',
)
