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
  'delegation.c',
  'detach.c',
  'handover.c',
  'home.c',
  'home_watch.c',
  'job_effects.c',
  'loop.c',
  'main.c',
  'pool_effects.c',
  'restore.c',
  'retention.c',
  'service.c',
  'system_socket.c',
  'worker_effects.c',
  c_args: libsystemd.found() ? '-DHAVE_SYSTEMD' : [],
  dependencies: [daemon_config, daemon_rpc, daemon_workers, libsystemd],
  install: true,
)
