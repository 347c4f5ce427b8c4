support_sources = files(
  'actions.c',
  'cell.c',
  'column.c',
  'dataset.c',
  'encoding.c',
  'encoding_fit.c',
  'flags.c',
  'game.c',
  'grid.c',
  'guess.c',
  'handles.c',
  'header.c',
  'input.c',
  'numbers.cpp',
  'output.c',
  'output_formats.c',
  'plot.c',
  'program.c',
  'statistics.c',
  'table.c',
  'table_reading.c',
  'table_sample.c',
  'vocabulary.c',
  'vw.c',
  'vw_json.c',
  'vw_text.c',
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
