# Each fails if its policy does no better than the simple rule beside it.
foreach name, needed : {'compression': [gzip_dep], 'router': []}
  test(
    name,
    executable(name, name + '.c', dependencies: [cbandit_dep, m_dep, needed]),
    env: {'OPENBLAS_NUM_THREADS': '1'},
    suite: 'examples',
  )
endforeach
