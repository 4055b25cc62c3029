unit_tests += {'queueconf': files(
  'queues.c',
  'test_fair.c',
  'test_findings.c',
  'test_labels.c',
  'test_placement.c',
  'test_plan.c',
  'test_templates.c',
)}
