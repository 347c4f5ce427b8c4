foreach name : ['prefix', 'source']
  test(
    'install_' + name,
    find_program(name + '.sh'),
    args: meson.project_build_root(),
    kwargs: outside_test,
    suite: 'install',
  )
endforeach
