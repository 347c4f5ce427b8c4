library_sources += files(
  'advantage.c',
  'nbgd.c',
  'nbgd_learn.c',
  'nbgd_predictor.c',
  'nbgd_refit.c',
  'trust.c',
  'trust_basis.c',
  'trust_learn.c',
  'trust_limits.c',
  'trust_rescale.c',
  'trust_rule.c',
  'trust_trainer.c',
)
