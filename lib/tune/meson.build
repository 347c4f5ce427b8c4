library_sources += files(
  'belief.c',
  'evidence.c',
  'probe.c',
  'rebuild.c',
  'refit.c',
  'tuner.c',
  'window.c',
)
