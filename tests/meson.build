check = dependency('check', required: get_option('tests'), include_type: 'system')
if not check.found()
  subdir_done()
endif

# Each area's meson.build adds names: unit/AREA/test_NAME.c, and fuzz/AREA/NAME.c with its
# seeds in fuzz/AREA/corpus/NAME/.
areas = ['base', 'io', 'http', 'routes', 'fields', 'binds', 'images', 'buildkit', 'commands', 'sandbox']
test_arguments = ['-Wno-missing-field-initializers',
  '-DTESTS_DIRECTORY="@0@"'.format(meson.current_source_dir())]
unit_main = static_library('unit-main', 'unit/main.c', dependencies: [check, policy])
replay_main = static_library('replay-main', 'fuzz/replay.c', dependencies: gateway)
executable('print-tables', 'e2e/print_tables.c', dependencies: policy, c_args: test_arguments)

foreach area : areas
  unit_tests = []
  fuzz_targets = []
  subdir('unit' / area)
  subdir('fuzz' / area)
  foreach name : unit_tests
    test('@0@/@1@'.format(area, name),
      executable('test-@0@-@1@'.format(area, name), 'unit' / area / 'test_@0@.c'.format(name),
        dependencies: [gateway, check], link_with: unit_main, c_args: test_arguments),
      suite: 'unit', timeout: 300)
  endforeach
  foreach name : fuzz_targets
    target = executable('fuzz-' + name, 'fuzz' / area / name + '.c', dependencies: gateway,
      c_args: test_arguments, link_with: get_option('fuzz') ? [] : replay_main,
      link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [])
    test(name, target, suite: 'corpus', timeout: 300,
      args: ['-runs=0', meson.current_source_dir() / 'fuzz' / area / 'corpus' / name])
  endforeach
endforeach
