proto_json = declare_dependency(
  include_directories: '.',
  dependencies: [proto, jansson],
  link_with: static_library(
    'proto_json',
    'bytes_json.c',
    'field_decode.c',
    'field_encode.c',
    'field_text.c',
    dependencies: [proto, jansson],
    gnu_symbol_visibility: 'hidden',
  ),
)
