unit_tests = [
  'arena',
  'arguments',
  'batches',
  'battery',
  'bgd',
  'box_search',
  'boxes',
  'capacity',
  'cases',
  'catalogue',
  'cgpucb',
  'continuous_models',
  'continuous_streams',
  'coverage',
  'densities',
  'dictionary',
  'elimination',
  'encoded',
  'env',
  'evaluate',
  'evaluate_continuous',
  'evaluate_learning',
  'evaluate_model',
  'evaluate_records',
  'evaluate_slates',
  'exploit',
  'features',
  'files',
  'forced_exploration',
  'forget',
  'gradient_cases',
  'host',
  'knobs',
  'labels',
  'laplace',
  'learning_cases',
  'late_rewards',
  'limits',
  'merge',
  'metric',
  'nbgd',
  'nbgd_quality',
  'offers',
  'options',
  'pool',
  'posterior',
  'prices',
  'products',
  'probabilities',
  'properties',
  'pruning',
  'random',
  'record',
  'records_learning',
  'redraw',
  'rewards',
  'safe_play',
  'saving',
  'scaler',
  'service',
  'service_outcomes',
  'service_threads',
  'small',
  'spaces',
  'sparse',
  'stated',
  'streams',
  'survey',
  'threads',
  'triangle',
  'trust_stated',
  'tuner',
  'upkeep',
  'upsets',
  'vector',
]

if sqlite_dep.found()
  unit_tests += 'journal'
endif

# These watch one function that the library calls.
wrapped = {'files': '-Wl,--wrap=fsync', 'threads': '-Wl,--wrap=cbi_model_project'}

# These repeat, over many rounds and seeds, what other tests run too. CI's sanitizers skip them.
statistical = [
  'battery',
  'capacity',
  'continuous_streams',
  'coverage',
  'evaluate_learning',
  'evaluate_model',
  'learning_cases',
  'nbgd_quality',
  'prices',
  'records_learning',
  'safe_play',
  'stated',
  'streams',
  'survey',
  'upsets',
]

foreach name : unit_tests
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    link_args: wrapped.get(name, []),
    dependencies: test_support_dep,
  )
  suites = name in statistical ? ['unit', 'statistical'] : ['unit']
  # Each thread of OpenBLAS reserves a buffer, which would count against test_limits' cap.
  test(name, program, suite: suites, timeout: 180, env: {'OPENBLAS_NUM_THREADS': '1'})
  if name == 'battery' # the parts that are worth a run under the sanitizers
    test('battery_threads', program, args: 'threads*', suite: 'unit')
    test('battery_saving', program, args: 'a_loaded*', suite: 'unit')
    test('battery_merging', program, args: '*merge*', suite: 'unit')
  endif
endforeach

# These count the library's allocations, and make them fail.
foreach name : ['allocation_failures', 'memory', 'outcomes', 'records_upkeep', 'slow_refit', 'table']
  program = executable(
    'test_' + name,
    ['test_' + name + '.c', '../support/heap.c'],
    link_args: '-Wl,--wrap=aligned_alloc,--wrap=realloc,--wrap=free',
    dependencies: test_support_dep,
  )
  test(name, program, suite: 'unit', timeout: 180)
endforeach

test(
  'locale',
  executable('test_locale', 'test_locale.c', dependencies: test_support_dep),
  depends: custom_target(
    output: 'de_DE.ISO-8859-1',
    command: ['localedef', '--inputfile=de_DE', '--charmap=ISO-8859-1', './@OUTPUT@'],
  ),
  env: {'LOCPATH': meson.current_build_dir()},
  suite: 'unit',
)

# What each release saved, which every later one must open.
test_fixtures = executable('test_fixtures', 'test_fixtures.c', dependencies: test_support_dep)
foreach version : ['1', '2', '3']
  test(
    'format_' + version,
    test_fixtures,
    args: version,
    workdir: meson.project_source_root() / 'tests/data/format-' + version,
    suite: 'unit',
  )
endforeach
test(
  'migration',
  executable('test_migration', 'test_migration.c', dependencies: test_support_dep),
  workdir: meson.project_source_root() / 'tests/data/format-2/trained',
  timeout: 120,
  suite: 'unit',
)
run_target(
  'fixtures',
  command: [
    executable('write_fixtures', 'write_fixtures.c', dependencies: test_support_dep),
    meson.project_build_root() / 'new-fixtures',
  ],
)

if have_cpp
  test(
    'wrapper',
    executable('test_wrapper', 'test_wrapper.cpp', dependencies: [cbandit_dep, cmocka_dep]),
    suite: 'unit',
  )
endif

if have_examples
  test(
    'nbgd_table',
    executable(
      'test_nbgd_table',
      'test_nbgd_table.c',
      dependencies: [test_support_dep, readers_dep],
    ),
    args: files('../../examples/data/diabetes.csv'),
    suite: 'unit',
  )
endif
