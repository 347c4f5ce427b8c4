library_sources += files(
  'choose.c',
  'inspect.c',
  'learn.c',
  'merge.c',
  'policy.c',
)
