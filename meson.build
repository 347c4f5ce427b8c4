project(
  'cbandit',
  'c',
  version: '1.2.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=3', 'buildtype=debugoptimized'],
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

# A subproject builds the library alone, unless its parent asks for more.
examples_feature = get_option('examples').disable_auto_if(meson.is_subproject())
tests_feature = get_option('tests').disable_auto_if(meson.is_subproject())

have_cpp = false
if examples_feature.allowed() or tests_feature.allowed()
  have_cpp = add_languages('cpp', native: false, required: false)
endif
if have_cpp
  add_project_arguments('-Wshadow', '-Wconversion', language: 'cpp')
endif

subdir('include')
subdir('lib')
subdir('pkgconfig')
have_examples = false
if examples_feature.allowed()
  subdir('examples')
endif
if tests_feature.allowed()
  subdir('tests')
endif
