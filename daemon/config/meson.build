daemon_config = declare_dependency(
  include_directories: '.',
  dependencies: proto,
  link_with: static_library(
    'daemon_config',
    'config.c',
    'config_pools.c',
    'config_resources.c',
    'nvidia.c',
    dependencies: proto_yaml,
  ),
)
