cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  subdir_done()
endif

test_support_dep = declare_dependency(
  compile_args: '-DHAVE_JOURNAL=@0@'.format(sqlite_dep.found().to_int()),
  include_directories: include_directories('.'),
  link_with: static_library(
    'test_support',
    files(
      'support/audience.c',
      'support/box.c',
      'support/check.c',
      'support/codec.c',
      'support/fixture.c',
      'support/market.c',
      'support/oracle.c',
      'support/player.c',
      'support/shop.c',
      'support/subjects.c',
      'support/world.c',
    ),
    dependencies: [cbandit_private_dep, cmocka_dep],
  ),
  dependencies: [cbandit_private_dep, cmocka_dep, dependency('threads')],
)

subdir('unit')
subdir('service')
if have_examples
  subdir('bench')
  subdir('tool')
endif
subdir('abi')
subdir('fuzz')

# These tests install the build, and use it from outside with the machine's own compilers.
if have_examples and have_cpp and not (meson.is_cross_build() or meson.is_subproject())
  outside_test = {
    'workdir': meson.project_source_root(),
    'depends': [cbandit_libraries.get_shared_lib(), cbandit_tool],
    'timeout': 600,
    'priority': 1,
  }
  subdir('install')
  subdir('docs')
  subdir('python')
endif
