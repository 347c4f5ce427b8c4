# Each fails if its policy does no better than the simple rule beside it.
foreach name : ['offers', 'ranking']
  test(
    name + '_example',
    executable(name, name + '.c', dependencies: [cbandit_dep, m_dep]),
    env: {'OPENBLAS_NUM_THREADS': '1'},
    suite: 'examples',
  )
endforeach
