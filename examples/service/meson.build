serve_program = executable('serve', 'serve.c', dependencies: cbandit_dep)

mpi_dep = dependency('ompi-c', include_type: 'system', required: get_option('mpi'))
if mpi_dep.found()
  shards_program = executable('shards', 'shards.c', dependencies: [support_dep, readers_dep, mpi_dep])
endif
