public_includes = include_directories('.')

install_headers('cbandit.h', 'cbandit.hpp')
install_subdir('cbandit', install_dir: get_option('includedir'))
