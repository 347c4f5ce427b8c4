options_page = executable('options_page', 'options_page.c', dependencies: cbandit_dep)

test(
  'docs_options',
  find_program('options.sh'),
  args: options_page,
  workdir: meson.project_source_root(),
  suite: 'docs',
)

test(
  'docs_blocks',
  find_program('check.sh'),
  args: meson.project_build_root(),
  kwargs: outside_test,
  suite: 'docs',
)
