daemon_common = declare_dependency(
  include_directories: '.',
  dependencies: proto,
  link_with: static_library('daemon_common', 'cgroup.c', 'identity.c', 'layout.c', 'login.c', dependencies: proto),
)
