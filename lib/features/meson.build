library_sources += files(
  'atom_kernel.c',
  'columns.c',
  'encoder.c',
  'features.c',
  'fourier.c',
  'kernel.c',
  'scaler.c',
  'schema.c',
  'sparse_features.c',
)
