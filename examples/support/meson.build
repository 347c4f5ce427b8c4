support_sources = files(
  'dataset.c',
  'encoding/actions.c',
  'encoding/encoding.c',
  'encoding/encoding_fit.c',
  'encoding/guess.c',
  'flags.c',
  'game.c',
  'handles.c',
  'input/input.c',
  'input/numbers.cpp',
  'input/vocabulary.c',
  'output.c',
  'output_formats.c',
  'plot.c',
  'program.c',
  'statistics.c',
  'table/cell.c',
  'table/column.c',
  'table/grid.c',
  'table/header.c',
  'table/table.c',
  'table/table_reading.c',
  'table/table_sample.c',
  'vw/vw.c',
  'vw/vw_json.c',
  'vw/vw_text.c',
)

# It leaves out the library, so that each program may link the shared or the static one.
support_only_dep = declare_dependency(
  include_directories: example_includes,
  link_with: static_library(
    'example_support',
    support_sources,
    include_directories: [example_includes, public_includes],
    dependencies: [m_dep, glib_dep, cjson_dep, csv_dep, gzip_dep],
  ),
  dependencies: [m_dep, glib_dep, cjson_dep, csv_dep, gzip_dep],
)
support_dep = declare_dependency(dependencies: [support_only_dep, cbandit_dep])
