subdir('continuous')
library_sources += files(
  'anchors.c',
  'arms.c',
  'bound.c',
  'box.c',
  'exploit_penalty.c',
  'exploration.c',
  'levels.c',
  'play_counts.c',
  'scan.c',
  'search.c',
  'squarecb.c',
  'thompson.c',
)
