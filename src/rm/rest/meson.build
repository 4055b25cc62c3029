sources += files(
  'actions.c',
  'amounts.c',
  'app_view.c',
  'apps.c',
  'fields.c',
  'nodes.c',
  'overview.c',
  'queue_view.c',
  'rest.c',
  'scheduler.c',
  'submission.c',
  'why.c',
)
