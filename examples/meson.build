# Programs that use the public API only.
glib_dep = dependency('glib-2.0', version: '>=2.68', include_type: 'system', required: get_option('examples'))
cjson_dep = dependency('libcjson', include_type: 'system', required: get_option('examples'))
csv_dep = cc.find_library('csv', has_headers: 'csv.h', required: get_option('examples'))
gzip_dep = dependency('zlib', required: get_option('examples'))
have_fast_float = (
  get_option('examples').require(have_cpp, error_message: 'the tool needs a C++ compiler').allowed()
  and meson.get_compiler('cpp').has_header('fast_float/fast_float.h', required: get_option('examples'))
)
have_examples = have_fast_float
foreach needed : [glib_dep, cjson_dep, csv_dep, gzip_dep]
  have_examples = have_examples and needed.found()
endforeach
if not have_examples
  subdir_done()
endif

example_includes = include_directories('.')
subdir('support')

quickstart = executable('quickstart', 'quickstart.c', dependencies: cbandit_dep)
executable('quickstart_cpp', 'quickstart.cpp', dependencies: cbandit_dep)

# The tool's folder has no meson.build, since the program takes its place in the build tree.
tool_includes = include_directories('cbandit')

# Its readers are a library, so that tests and benchmarks can read a table as it does.
readers_dep = declare_dependency(
  include_directories: tool_includes,
  link_with: static_library(
    'tool_readers',
    files(
      'cbandit/dataset.c',
      'cbandit/encoding/actions.c',
      'cbandit/encoding/dense.c',
      'cbandit/encoding/encoding.c',
      'cbandit/encoding/encoding_fit.c',
      'cbandit/encoding/goal.c',
      'cbandit/encoding/guess.c',
      'cbandit/encoding/knobs.c',
      'cbandit/encoding/vectors.c',
      'cbandit/input/byte_source.c',
      'cbandit/input/input.c',
      'cbandit/input/vocabulary.c',
      'cbandit/outcomes.c',
      'cbandit/table/cell.c',
      'cbandit/table/column.c',
      'cbandit/table/grid.c',
      'cbandit/table/header.c',
      'cbandit/table/table.c',
      'cbandit/table/table_reading.c',
      'cbandit/table/table_sample.c',
      'cbandit/vw/vw.c',
      'cbandit/vw/vw_format.c',
      'cbandit/vw/vw_json.c',
      'cbandit/vw/vw_text.c',
    ),
    include_directories: [public_includes, tool_includes],
    dependencies: [support_only_dep, cjson_dep, gzip_dep],
  ),
  dependencies: [support_only_dep, cjson_dep, gzip_dep],
)

# The library is linked in, so that the installed tool runs from any prefix.
cbandit_tool = executable(
  'cbandit',
  files(
    'cbandit/commands/choose.c',
    'cbandit/commands/compare.c',
    'cbandit/commands/contest.c',
    'cbandit/commands/estimates.c',
    'cbandit/commands/evaluate.c',
    'cbandit/commands/explain.c',
    'cbandit/commands/export.c',
    'cbandit/commands/inspect.c',
    'cbandit/commands/play.c',
    'cbandit/commands/scores.c',
    'cbandit/commands/target.c',
    'cbandit/commands/train.c',
    'cbandit/export/export_read.c',
    'cbandit/export/export_write.c',
    'cbandit/export/outcomes_json.c',
    'cbandit/export/record_json.c',
    'cbandit/export/round_json.c',
    'cbandit/export/round_rebuild.c',
    'cbandit/export/space_json.c',
    'cbandit/json.c',
    'cbandit/knobs_json.c',
    'cbandit/logs/csv_fit.c',
    'cbandit/logs/csv_log.c',
    'cbandit/logs/csv_outcome.c',
    'cbandit/logs/csv_plays.c',
    'cbandit/logs/csv_roles.c',
    'cbandit/logs/csv_stated.c',
    'cbandit/logs/journal.c',
    'cbandit/logs/limits.c',
    'cbandit/logs/log_columns.c',
    'cbandit/logs/log_file.c',
    'cbandit/logs/log_writer.c',
    'cbandit/logs/vw_fields.c',
    'cbandit/logs/vw_log.c',
    'cbandit/logs/vw_request.c',
    'cbandit/main.c',
    'cbandit/model.c',
    'cbandit/model_note.c',
    'cbandit/report.c',
    'cbandit/report_reading.c',
    'cbandit/row_writer.c',
    'cbandit/settings.c',
  ),
  include_directories: public_includes,
  dependencies: readers_dep,
  link_with: cbandit_libraries.get_static_lib(),
  # Loading all of it for one function would take a tenth of the tool's start.
  link_args: meson.get_compiler('cpp').get_supported_link_arguments('-static-libstdc++'),
  install: true,
)
subdir('continuous')
subdir('papers')
subdir('records')
subdir('service')
subdir('stated')
