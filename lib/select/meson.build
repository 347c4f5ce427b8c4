library_sources += files(
  'guard.c',
  'limit.c',
  'mixture.c',
  'optimism.c',
  'rules.c',
  'thompson.c',
)
