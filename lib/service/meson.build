library_sources += files(
  sqlite_dep.found() ? ['journal.c', 'journal_rows.c'] : 'journal_none.c',
  'counters.c',
  'learn.c',
  'packing.c',
  'publish.c',
  'read_log.c',
  'recover.c',
  'rounds.c',
  'serve.c',
  'service.c',
  'thread.c',
  'write.c',
)
