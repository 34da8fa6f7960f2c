proto_yaml = declare_dependency(
  include_directories: '.',
  dependencies: proto_json,
  link_with: static_library(
    'proto_yaml',
    'field_yaml.c',
    'yaml_tree.c',
    dependencies: [proto_json, libyaml],
    gnu_symbol_visibility: 'hidden',
  ),
)
