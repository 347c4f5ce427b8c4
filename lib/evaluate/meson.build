library_sources += files(
  'evaluation.c',
  'reward_model.c',
  'sample.c',
  'target.c',
)
