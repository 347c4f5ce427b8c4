project(
  'cbandit',
  'c',
  version: '1.0.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_XOPEN_SOURCE=700',
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wconversion',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wformat=2',
    '-Wundef',
    '-Wvla',
  ),
  language: 'c',
)

public_includes = include_directories('include')

subdir('lib')
subdir('examples')
subdir('tests')
