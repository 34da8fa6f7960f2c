# Needs libc alone, so that the worker and the core can use it.
proto = declare_dependency(
  include_directories: '.',
  link_with: static_library(
    'proto',
    'allocation.c',
    'attempt.c',
    'buffer.c',
    'failure.c',
    'field.c',
    'field_pack.c',
    'id_set.c',
    'instance.c',
    'instant.c',
    'job_limits.c',
    'job_spec.c',
    'job_state.c',
    'need.c',
    'pool_settings.c',
    'printable.c',
    'quantity.c',
    'selector.c',
    'strlist.c',
    'xalloc.c',
    gnu_symbol_visibility: 'hidden',
  ),
)

subdir('json')
subdir('yaml')
