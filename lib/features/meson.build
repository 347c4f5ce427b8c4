library_sources += files(
  'features.c',
  'fourier.c',
  'kernel.c',
  'scaler.c',
)
