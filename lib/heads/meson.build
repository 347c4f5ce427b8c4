library_sources += files(
  'algorithms.c',
  'candidates.c',
  'charges.c',
  'knob_columns.c',
  'knobs.c',
  'player.c',
  'range.c',
  'teach.c',
)
