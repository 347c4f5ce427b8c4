library_sources += files(
  'tuner.c',
)
