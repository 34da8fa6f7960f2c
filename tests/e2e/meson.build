# Most tests wait, so there are more runners than a small machine has cores. It takes longest, so it
# starts first and the other suites run beside it.
test(
  'e2e',
  pytest,
  args: ['--numprocesses=5', meson.current_source_dir()],
  env: pytest_env,
  depends: [programs, libtpool, testjob],
  priority: 1,
  timeout: 1800,
)
