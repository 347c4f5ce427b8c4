# The Python package, which pip builds as a project of its own.
project(
  'cbandit',
  version: run_command(
    ['sed', '-nE', 's/^  version: .([0-9.]+).,$/\\1/p', '../../meson.build'],
    check: true,
  ).stdout().strip(),
  meson_version: '>=1.0.0',
)

python = import('python').find_installation(pure: false)

install_subdir('cbandit', install_dir: python.get_install_dir(), exclude_directories: '__pycache__')

# A subproject cannot lie above its parent, so the library has a build of its own. It uses nothing
# of Python's, which "abi3" tells meson-python 0.12, so that the wheel also fits later Pythons.
given = get_option('library')
custom_target(
  output: 'libcbandit.abi3.so',
  command: given != '' ? ['cp', given, '@OUTPUT@'] : [
    find_program('sh'),
    files('build_library.sh'),
    meson.current_source_dir() / '../..',
    '@PRIVATE_DIR@',
    '@OUTPUT@',
  ],
  build_always_stale: true,
  console: true,
  install: true,
  install_dir: python.get_install_dir() / 'cbandit',
)
