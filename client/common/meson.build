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

# The ways up to the prefix, so that an installation can be moved.
up_from = {}
foreach folder : ['bindir', 'libdir']
  way = ''
  foreach _ : get_option(folder).split('/')
    way += '../'
  endforeach
  up_from += {folder: way}
endforeach
