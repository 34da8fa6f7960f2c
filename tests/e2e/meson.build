# Most tests wait, so there are more runners than a small machine has cores.
test(
  'e2e',
  pytest,
  args: ['--numprocesses=6', meson.current_source_dir()],
  env: pytest_env,
  depends: [programs, libtpool, testjob],
  is_parallel: false,
  timeout: 1800,
)
