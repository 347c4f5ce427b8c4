private_includes = include_directories('.')

m_dep = cc.find_library('m')
zlib_dep = dependency('zlib')
openblas_dep = dependency('openblas', include_type: 'system')
lapacke_dep = dependency('lapacke')
sleef_dep = dependency('sleef', required: get_option('sleef'))
utf8proc_dep = dependency('libutf8proc')
# Compiled in from its header.
xxhash_dep = dependency('libxxhash', version: '>=0.8.0').partial_dependency(compile_args: true)
sqlite_dep = dependency('sqlite3', required: get_option('sqlite'))
library_deps = [
  openblas_dep,
  lapacke_dep,
  zlib_dep,
  utf8proc_dep,
  xxhash_dep,
  sleef_dep,
  sqlite_dep,
  dependency('threads'),
  m_dep,
]

library_args = ['-DCBI_VERSION="@0@"'.format(meson.project_version()), '-fno-math-errno']
if sleef_dep.found()
  library_args += '-DCBI_HAVE_SLEEF'
endif

# A subproject inherits its parent's -O0, so the optimisation is set on each target. So is unity,
# since files reuse the names of their static functions.
library_settings = {
  'include_directories': [public_includes, private_includes],
  'dependencies': library_deps,
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['optimization=3', 'c_std=c11', 'unity=off'],
  'implicit_include_directories': false,
  'pic': true,
}

library_sources = []
vector_objects = []

# Each layer includes only those before it.
subdir('core')
subdir('algebra')
subdir('features')
subdir('stream')
subdir('engine')
subdir('select')
subdir('heads')
subdir('gradient')
subdir('published')
subdir('policy')
subdir('format')
subdir('env')
subdir('evaluate')
subdir('service')

version_script = meson.current_source_dir() / 'cbandit.map'

cbandit_libraries = both_libraries(
  'cbandit',
  library_sources,
  objects: vector_objects,
  c_args: library_args,
  link_args: '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  version: meson.project_version(),
  install: true,
  kwargs: library_settings,
)

# The first is what a parent gets when it asks for neither.
foreach is_static : get_option('default_library') == 'static' ? [true, false] : [false, true]
  linked = is_static ? cbandit_libraries.get_static_lib() : cbandit_libraries.get_shared_lib()
  offered = declare_dependency(include_directories: public_includes, link_with: linked)
  meson.override_dependency('cbandit', offered, static: is_static)
endforeach
cbandit_dep = dependency('cbandit')

# For tests and benchmarks, which reach private functions through the static library.
cbandit_private_dep = declare_dependency(
  include_directories: [public_includes, private_includes],
  link_with: cbandit_libraries.get_static_lib(),
  dependencies: library_deps,
)
