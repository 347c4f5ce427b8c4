unit_tests = [
  'batches',
  'bgd',
  'box_search',
  'cgpucb',
  'coverage',
  'dictionary',
  'elimination',
  'env',
  'evaluate',
  'features',
  'gradient_cases',
  'merge',
  'nbgd',
  'nbgd_quality',
  'options',
  'posterior',
  'pruning',
  'random',
  'redraw',
  'scaler',
  'evidence',
  'tuner',
  'spaces',
  'triangle',
  'vector',
]

foreach name : unit_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: test_support_dep)
  test(name, program, suite: 'unit', timeout: 180)
endforeach

# These count the library's allocations, and make them fail.
foreach name : ['memory']
  program = executable(
    'test_' + name,
    ['test_' + name + '.c', '../support/heap.c'],
    link_args: '-Wl,--wrap=aligned_alloc,--wrap=free',
    dependencies: test_support_dep,
  )
  test(name, program, suite: 'unit', timeout: 180)
endforeach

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
      dependencies: [test_support_dep, support_only_dep],
    ),
    args: files('../../examples/data/diabetes.csv'),
    suite: 'unit',
  )
endif
