cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  subdir_done()
endif

test_support_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library(
    'test_support',
    files(
      'support/check.c',
      'support/oracle.c',
    ),
    dependencies: [cbandit_private_dep, cmocka_dep],
  ),
  dependencies: [cbandit_private_dep, cmocka_dep, dependency('threads')],
)

subdir('unit')
if have_examples
  subdir('bench')
endif
