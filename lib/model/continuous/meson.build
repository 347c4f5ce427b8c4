library_sources += files(
  'basis.c',
  'newton.c',
  'regression.c',
  'response.c',
  'reward_scale.c',
  'win_curve.c',
  'win_curve_prior.c',
)
