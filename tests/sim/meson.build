test(
  'sim',
  executable(
    'test_sim',
    'invariants.c',
    'test_sim.c',
    'users.c',
    'world.c',
    include_directories: '../unit',
    dependencies: [check, daemon_core],
    link_with: unit_main,
  ),
  suite: 'unit',
  timeout: 300,
)
