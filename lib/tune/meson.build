library_sources += files(
  'evidence.c',
  'hyperparameters.c',
  'landmark_fit.c',
  'rebuild.c',
  'refit.c',
  'tuner.c',
  'window.c',
)
