library_sources += files(
  'basis_fit.c',
  'guide.c',
  'metric.c',
  'payoff.c',
  'response_fit.c',
  'units.c',
  'win_curve_fit.c',
)
