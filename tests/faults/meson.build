test(
  'faults',
  pytest,
  args: ['--numprocesses=4', meson.current_source_dir()],
  env: pytest_env,
  depends: [programs, testjob],
  is_parallel: false,
  timeout: 1800,
)
