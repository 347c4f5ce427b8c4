# run.sh builds these, in a folder of its own: they link only with clang.
fuzz_settings = {'build_by_default': false, 'dependencies': cbandit_private_dep}

executable('seeds', 'seeds.c', 'common.c', kwargs: fuzz_settings)

foreach name : ['options', 'model', 'decision', 'update']
  executable(
    'fuzz_' + name,
    'fuzz_' + name + '.c',
    'common.c',
    link_args: '-fsanitize=fuzzer',
    kwargs: fuzz_settings,
  )
endforeach

if have_examples
  executable(
    'fuzz_table',
    'fuzz_table.c',
    link_args: '-fsanitize=fuzzer',
    dependencies: [cbandit_private_dep, readers_dep],
    build_by_default: false,
  )
endif
