sources += files(
  'aggregation.c',
  'app_logs.c',
  'log_server.c',
  'policy.c',
  'reports.c',
  'retention.c',
  'size_cap.c',
  'uploads.c',
)
uploader_sources = files(
  'uploader/main.c',
  'uploader/marks.c',
  'uploader/receipt.c',
  'uploader/remote.c',
  'uploader/send.c',
  'uploader/sweep.c',
)

generated = custom_target('upload.pb-c',
  input: 'upload.proto',
  output: ['upload.pb-c.c', 'upload.pb-c.h'],
  command: protoc_command,
)
sources += generated[0]
generated_headers += generated[1]
