check = find_program('check.sh')
if sqlite_dep.found()
  test('serve', check, args: ['serve', serve_program], suite: 'service', timeout: 120)
endif
if mpi_dep.found()
  digits = meson.project_source_root() / 'examples/data/digits.csv'
  test('shards', check, args: ['shards', shards_program, digits], suite: 'mpi', timeout: 120)
endif
