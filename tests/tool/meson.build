tool_test_deps = [test_support_dep, readers_dep]

foreach name : ['reader', 'dataset']
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: tool_test_deps)
  test(name, program, suite: 'tool', timeout: 180)
endforeach

tool_harness = static_library('tool_harness', 'harness.c', dependencies: tool_test_deps)

foreach name : ['play', 'compare', 'logs', 'files', 'rounds', 'vw', 'fields', 'outcomes', 'old_models', 'explain', 'experiments', 'export', 'stated']
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    link_with: tool_harness,
    dependencies: tool_test_deps,
  )
  test(
    name,
    program,
    env: {
      'CBANDIT_TOOL': cbandit_tool.full_path(),
      'CBANDIT_MODELS': meson.current_source_dir() / 'models',
      'CBANDIT_DATA': meson.project_source_root() / 'examples/data',
    },
    depends: cbandit_tool,
    suite: 'tool',
    timeout: 180,
  )
endforeach

test('quickstart', quickstart, suite: 'tool')
