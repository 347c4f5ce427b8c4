library_sources += files(
  'cloud.c',
  'dense.c',
  'dispatch.c',
  'order.c',
  'regression.c',
  'ridge.c',
  'small.c',
  'triangle.c',
  'vector_plain.c',
)

instruction_sets = {
  'x86_64': {
    'avx2': ['-DCBI_AVX2', '-mavx2', '-mfma'],
    'avx512': ['-DCBI_AVX512', '-mavx512f', '-mfma'],
  },
  'aarch64': {'neon': ['-DCBI_NEON']},
}

# Equal rows must give equal sums wherever they lie. Under "fast" clang fuses some unrolled loops
# otherwise than others, and under "on" gcc fuses nothing.
fused = cc.get_id() == 'clang' ? '-ffp-contract=on' : '-ffp-contract=fast'

foreach name, flags : instruction_sets.get(host_machine.cpu_family(), {})
  vector_objects += static_library(
    'vector_' + name,
    'vector.c',
    c_args: library_args + flags + [fused],
    kwargs: library_settings,
  ).extract_all_objects(recursive: false)
endforeach
