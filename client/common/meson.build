# Shared by libtpool and tpctl. Nothing here prints or exits.
client_common = declare_dependency(
  include_directories: '.',
  dependencies: proto,
  link_with: static_library(
    'client_common',
    'id_bits.c',
    'locate.c',
    dependencies: proto,
    gnu_symbol_visibility: 'hidden',
  ),
)
