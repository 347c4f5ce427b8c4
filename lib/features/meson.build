library_sources += files(
  'features.c',
  'fourier.c',
  'frame.c',
  'kernel.c',
  'scaler.c',
)
