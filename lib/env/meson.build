library_sources += files('boxes.c', 'controller.c', 'env.c', 'grids.c', 'market.c', 'wheel.c')
