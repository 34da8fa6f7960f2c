libtpool_objects = static_library(
  'tpool_objects',
  'autostart.c',
  'connection.c',
  'future.c',
  'handle.c',
  'jobs.c',
  'params.c',
  'resume.c',
  'warm.c',
  'wire.c',
  c_args: '-DBINDIR_FROM_LIBDIR="@0@"'.format(up_from['libdir'] / get_option('bindir')),
  dependencies: [client_common, proto_json_unlinked],
)

libtpool = shared_library(
  'tpool',
  link_whole: libtpool_objects,
  dependencies: jansson,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libtpool.map',
  link_depends: 'libtpool.map',
  version: '0.1.0',
  install: true,
)
libtpool_shared = declare_dependency(include_directories: '.', link_with: libtpool)
# For tpctl, whose start is the quicker for each shared library that it does without.
libtpool_static = declare_dependency(include_directories: '.', link_with: libtpool_objects)

install_headers('tpool.h')
import('pkgconfig').generate(
  name: 'tpool',
  description: 'Client library for the tpoold job server',
  libraries: ['-L${libdir}', '-ltpool'],
)
