python_host = executable('host', 'host.cpp', dependencies: cbandit_dep)

test(
  'python',
  find_program('check.sh'),
  args: meson.project_build_root(),
  kwargs: outside_test + {'depends': outside_test['depends'] + [python_host]},
  suite: 'python',
)
