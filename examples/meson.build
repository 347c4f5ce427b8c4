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
