bench_deps = [support_only_dep, cbandit_private_dep, dependency('threads')]

executable(
  'speed',
  'problems.c',
  'speed.c',
  'speed_health.c',
  'speed_rounds.c',
  'speed_soak.c',
  'textbook.c',
  dependencies: bench_deps,
  override_options: ['optimization=3'],
)
