test(
  'oracle',
  pytest,
  args: [meson.current_source_dir()],
  env: {'TPOOL_TEST_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
  depends: [testjob],
  timeout: 3000,
)
