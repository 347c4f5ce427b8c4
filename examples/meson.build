# Programs that use the public API only.
glib_dep = dependency('glib-2.0', version: '>=2.68', include_type: 'system', required: get_option('examples'))
cjson_dep = dependency('libcjson', include_type: 'system', required: get_option('examples'))
csv_dep = cc.find_library('csv', has_headers: 'csv.h', required: get_option('examples'))
have_examples = glib_dep.found() and cjson_dep.found() and csv_dep.found()
if not have_examples
  subdir_done()
endif

example_includes = include_directories('.')
subdir('support')

quickstart = executable('quickstart', 'quickstart.c', dependencies: cbandit_dep)
if have_cpp
  executable('quickstart_cpp', 'quickstart.cpp', dependencies: cbandit_dep)
endif

# The folder has no meson.build, since the program takes its place in the build tree. The library
# is linked in, so that the installed tool runs from any prefix.
cbandit_tool = executable(
  'cbandit',
  files(
    'cbandit/choose.c',
    'cbandit/compare.c',
    'cbandit/contest.c',
    'cbandit/evaluate.c',
    'cbandit/inspect.c',
    'cbandit/log_columns.c',
    'cbandit/log_file.c',
    'cbandit/log_writer.c',
    'cbandit/main.c',
    'cbandit/model.c',
    'cbandit/play.c',
    'cbandit/report.c',
    'cbandit/settings.c',
    'cbandit/train.c',
  ),
  include_directories: public_includes,
  dependencies: support_only_dep,
  link_with: cbandit_libraries.get_static_lib(),
  install: true,
)
subdir('papers')
subdir('service')
