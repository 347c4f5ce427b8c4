service_tests = ['experiments', 'fields', 'holdout', 'waits']
if sqlite_dep.found()
  service_tests += ['damage', 'deploys', 'forks', 'kills', 'traffic', 'upgrade']
endif

foreach name : service_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: test_support_dep)
  test(
    'service_' + name,
    program,
    suite: 'service',
    timeout: 180,
    env: {'OPENBLAS_NUM_THREADS': '1', 'TEST_DATA': meson.project_source_root() / 'tests/data'},
  )
endforeach

test(
  'service_out_of_memory',
  executable(
    'test_out_of_memory',
    ['test_out_of_memory.c', '../support/heap.c'],
    link_args: '-Wl,--wrap=aligned_alloc,--wrap=realloc,--wrap=free',
    dependencies: test_support_dep,
  ),
  suite: 'service',
  timeout: 180,
)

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
