daemon_store_dependencies = [proto, daemon_common, libuv, threads]
daemon_store = declare_dependency(
  include_directories: '.',
  dependencies: daemon_store_dependencies,
  link_with: static_library(
    'daemon_store',
    'commit.c',
    'damage.c',
    'environment.c',
    'job_delete.c',
    'job_read.c',
    'job_scan.c',
    'job_write.c',
    'open.c',
    'output_read.c',
    'pools.c',
    'receipts.c',
    'schema.c',
    'space.c',
    'sql.c',
    'store.c',
    dependencies: [daemon_store_dependencies, sqlite],
  ),
)
