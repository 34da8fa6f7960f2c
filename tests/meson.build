programs = [tpoold, tpoold_worker, tpctl]
alias_target('programs', programs)
subdir('bench')
subdir('fuzz')

check = dependency('check', required: get_option('tests'))
pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
if not (check.found() and pytest.found())
  subdir_done()
endif

pytest_env = {'TPOOL_TEST_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'}

subdir('support')
subdir('unit')
subdir('sim')
subdir('e2e')
subdir('faults')
subdir('oracle')
