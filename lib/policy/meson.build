library_sources += files(
  'choose.c',
  'floor.c',
  'inspect.c',
  'label.c',
  'learn.c',
  'merge.c',
  'policy.c',
  'table.c',
)
