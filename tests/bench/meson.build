bench_deps = [readers_dep, cbandit_private_dep, dependency('threads')]

executable(
  'speed',
  'problems.c',
  'speed.c',
  'speed_bgd.c',
  'speed_health.c',
  'speed_rounds.c',
  'speed_sizes.c',
  'speed_soak.c',
  'textbook.c',
  dependencies: bench_deps,
  override_options: ['optimization=3'],
)

quality = executable(
  'quality',
  'quality.c',
  'quality_peer.c',
  'quality_stream.c',
  c_args: '-DPEER_DRIVER="@0@"'.format(meson.current_source_dir() / 'vowpal_wabbit.py'),
  dependencies: bench_deps,
)

executable('python_peer', 'python_peer.c', dependencies: bench_deps)
executable('kernel_family', 'kernel_family.c', dependencies: bench_deps)
executable('continuous', 'continuous.c', dependencies: bench_deps)
executable('stated', 'stated.c', dependencies: bench_deps)
executable('drawn', 'drawn.c', 'drawn_jobs.c', 'drawn_plain.c', dependencies: bench_deps)
executable('times', 'times.c', 'drawn_jobs.c', dependencies: bench_deps)
executable(
  'records',
  'records.c',
  'records_jobs.c',
  c_args: '-DPEER_DRIVER="@0@"'.format(meson.current_source_dir() / 'vowpal_wabbit.py'),
  dependencies: bench_deps,
)
if sqlite_dep.found()
  executable('service', 'service.c', 'service_soak.c', 'quality_stream.c', dependencies: bench_deps)
endif
