check = dependency('check', required: get_option('tests'))
pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
if not (check.found() and pytest.found())
  subdir_done()
endif

subdir('support')
subdir('unit')
subdir('e2e')
subdir('oracle')
