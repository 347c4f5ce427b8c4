library_sources += files(
  sqlite_dep.found() ? ['journal.c', 'journal_rows.c'] : 'journal_none.c',
  'learn.c',
  'packing.c',
  'recover.c',
  'rounds.c',
  'serve.c',
  'service.c',
  'thread.c',
  'write.c',
)
