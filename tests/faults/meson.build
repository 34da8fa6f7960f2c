test(
  'faults',
  pytest,
  args: ['--numprocesses=2', meson.current_source_dir()],
  env: pytest_env,
  depends: [programs, testjob],
  timeout: 1800,
)
