support_sources = files(
  'csv_writer.c',
  'flags.c',
  'game.c',
  'handles.c',
  'numbers.cpp',
  'output.c',
  'plot.c',
  'program.c',
  'statistics.c',
)

# It leaves out the library, so that each program may link the shared or the static one.
support_only_dep = declare_dependency(
  include_directories: example_includes,
  link_with: static_library(
    'example_support',
    support_sources,
    include_directories: [example_includes, public_includes],
    dependencies: [m_dep, glib_dep, csv_dep],
  ),
  dependencies: [m_dep, glib_dep, csv_dep],
)
support_dep = declare_dependency(dependencies: [support_only_dep, cbandit_dep])
