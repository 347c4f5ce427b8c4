library_sources += files(
  'columns.c',
  'features.c',
  'fourier.c',
  'frame.c',
  'kernel.c',
  'kernel_basis.c',
  'kernel_batch.c',
  'scaler.c',
  'schema.c',
  'sparse_features.c',
)
