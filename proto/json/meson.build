# Leaves it to the program how jansson is linked.
proto_json_unlinked = declare_dependency(
  include_directories: '.',
  dependencies: [proto, jansson_headers],
  link_with: static_library(
    'proto_json',
    'bytes_json.c',
    'field_decode.c',
    'field_encode.c',
    'field_text.c',
    dependencies: [proto, jansson_headers],
    gnu_symbol_visibility: 'hidden',
  ),
)
proto_json = declare_dependency(dependencies: [proto_json_unlinked, jansson])
