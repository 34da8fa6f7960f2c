subdir('common')
subdir('config')
subdir('core')
subdir('link')
subdir('store')
subdir('rpc')
subdir('worker')
subdir('workers')

tpoold = executable(
  'tpoold',
  'configure.c',
  'detach.c',
  'home.c',
  'home_watch.c',
  'job_effects.c',
  'loop.c',
  'main.c',
  'pool_effects.c',
  'restore.c',
  'retention.c',
  'worker_effects.c',
  dependencies: [daemon_config, daemon_rpc, daemon_workers],
  install: true,
)
