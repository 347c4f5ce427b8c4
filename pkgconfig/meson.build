# Both package files find the prefix from their own place, so an installation can be moved.
fs = import('fs')
libdir = get_option('libdir')

if fs.is_absolute(libdir)
  libdir_to_prefix = get_option('prefix')
else
  libdir_to_prefix = '.'
  foreach folder : libdir.split('/')
    libdir_to_prefix = libdir_to_prefix == '.' ? '..' : libdir_to_prefix / '..'
  endforeach
endif
libdir_to_headers = libdir_to_prefix / get_option('includedir')

private_modules = ['openblas', 'lapacke', 'zlib', 'libutf8proc']
if sleef_dep.found()
  private_modules += 'sleef'
endif

if sqlite_dep.found()
  private_modules += 'sqlite3'
endif

# Joining keeps an absolute right-hand side as it is.
package = {
  'VERSION': meson.project_version(),
  'MAJOR': meson.project_version().split('.')[0],
  'POINTER_SIZE': cc.sizeof('void *'),
  'PRIVATE_MODULES': ' '.join(private_modules),
  'PC_PREFIX': '${pcfiledir}/..' / libdir_to_prefix,
  'PC_INCLUDEDIR': '${prefix}' / get_option('includedir'),
  'PC_LIBDIR': '${prefix}' / libdir,
  'LIBDIR_TO_HEADERS': libdir_to_headers,
}

foreach file, folder : {
  'cbandit.pc': 'pkgconfig',
  'cbandit-config.cmake': 'cmake/cbandit',
  'cbandit-config-version.cmake': 'cmake/cbandit',
}
  configure_file(
    input: file + '.in',
    output: file,
    configuration: package,
    install_dir: libdir / folder,
  )
endforeach
