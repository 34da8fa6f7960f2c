test(
  'oracle',
  pytest,
  args: [meson.current_source_dir()],
  env: pytest_env,
  depends: [programs, testjob],
  timeout: 3000,
)
