library_sources += files(
  'model.c',
  'version_1.c',
)
