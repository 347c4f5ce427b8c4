service_tests = ['experiments']

foreach name : service_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: test_support_dep)
  test(name, program, suite: 'service', timeout: 180, env: {'OPENBLAS_NUM_THREADS': '1'})
endforeach

if not have_examples
  subdir_done()
endif

check = find_program('check.sh')
if sqlite_dep.found()
  test('serve', check, args: ['serve', serve_program], suite: 'service', timeout: 120)
endif
if mpi_dep.found()
  digits = meson.project_source_root() / 'examples/data/digits.csv'
  test('shards', check, args: ['shards', shards_program, digits], suite: 'mpi', timeout: 120)
endif
