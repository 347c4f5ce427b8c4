unit_tests = [
  'bgd',
  'coverage',
  'env',
  'evaluate',
  'gradient_cases',
  'nbgd',
  'nbgd_quality',
  'scaler',
]

foreach name : unit_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: test_support_dep)
  test(name, program, suite: 'unit', timeout: 180)
endforeach

if have_cpp
  test(
    'wrapper',
    executable('test_wrapper', 'test_wrapper.cpp', dependencies: [cbandit_dep, cmocka_dep]),
    suite: 'unit',
  )
endif
