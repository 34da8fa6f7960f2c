daemon_workers_needs = [daemon_common, daemon_link, libuv]
daemon_workers = declare_dependency(
  include_directories: '.',
  dependencies: [proto, libuv],
  link_with: static_library(
    'daemon_workers',
    'cgroups.c',
    'hooks.c',
    'launch.c',
    'orders.c',
    'worker_link.c',
    'workers.c',
    dependencies: daemon_workers_needs,
  ),
)
