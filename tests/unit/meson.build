unit_tests = [
]

foreach name : unit_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: test_support_dep)
  test(name, program, suite: 'unit', timeout: 180)
endforeach
