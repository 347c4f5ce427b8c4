library_sources += files('boxes.c', 'env.c', 'grids.c')
