world = static_library(
  'world',
  'invariants.c',
  'users.c',
  'world.c',
  dependencies: [check, daemon_core],
)
foreach name : ['clock', 'sim']
  suite = executable(
    'test_' + name,
    'test_@0@.c'.format(name),
    include_directories: '../unit',
    dependencies: [check, daemon_core],
    link_with: [unit_main, world],
  )
  test(name, suite, suite: 'unit', timeout: 300)
endforeach
