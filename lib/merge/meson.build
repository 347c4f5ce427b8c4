library_sources += files(
  'model_delta.c',
  'pseudo_samples.c',
)
