project(
  'tpool',
  'c',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DTPOOL_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wformat=2',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  language: 'c',
)

jansson = dependency('jansson', version: '>=2.14')
jansson_headers = jansson.partial_dependency(compile_args: true, includes: true)
libuv = dependency('libuv', version: '>=1.44')
sqlite = dependency('sqlite3', version: '>=3.37')
libyaml = dependency('yaml-0.1')
libsystemd = dependency('libsystemd', required: get_option('systemd'))
threads = dependency('threads')

# The ways up to the prefix, so that an installation can be moved.
up_from = {}
foreach folder : ['bindir', 'libdir']
  way = ''
  foreach _ : get_option(folder).split('/')
    way += '../'
  endforeach
  up_from += {folder: way}
endforeach
python_library_dir = get_option('datadir') / 'tpool/python'

subdir('proto')
subdir('daemon')
subdir('client')
if libsystemd.found()
  subdir('systemd')
endif
subdir('examples')
subdir('man')
subdir('tests')
