library_sources += files(
  'history.c',
  'log_order.c',
  'logger_bias.c',
  'pool.c',
  'replay.c',
  'revision.c',
  'reward_range.c',
  'round_queue.c',
  'tracker.c',
  'watch.c',
  'window.c',
)
