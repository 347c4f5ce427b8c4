# Each fails if its policy does no better than the simple rule beside it.
foreach name : ['bidding', 'controller', 'dosing', 'pricing']
  test(
    name,
    executable(name, name + '.c', dependencies: [cbandit_dep, m_dep]),
    env: {'OPENBLAS_NUM_THREADS': '1'},
    suite: 'examples',
  )
endforeach
