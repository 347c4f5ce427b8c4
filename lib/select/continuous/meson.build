library_sources += files(
  'mixture.c',
  'price_search.c',
  'response_search.c',
)
