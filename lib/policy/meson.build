library_sources += files(
  'choose.c',
  'floor.c',
  'inspect.c',
  'learn.c',
  'merge.c',
  'policy.c',
)
