# Most tests wait, so there are more runners than a small machine has cores.
test(
  'e2e',
  pytest,
  args: ['--numprocesses=6', meson.current_source_dir()],
  env: {'TPOOL_TEST_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
  depends: [testjob],
  is_parallel: false,
  timeout: 1800,
)
