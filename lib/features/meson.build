library_sources += files(
  'scaler.c',
)
