library_sources += files(
  'ridge.c',
)
