python = find_program('/usr/bin/python3', 'python3', required: false)
package_folders = [python_library_dir]
if python.found()
  package_folders += run_command(
    python,
    files('site_folder.py'),
    get_option('prefix'),
    check: true,
  ).stdout().strip()
endif

# One copy is for `import tpool`. The worker lends the other to warm programs of any interpreter.
foreach folder : package_folders
  install_subdir(
    'tpool',
    install_dir: folder,
    exclude_directories: ['__pycache__', 'warm/__pycache__'],
  )
endforeach

# Where a worker in the build folder looks.
run_command('ln', '-sfn', meson.current_source_dir() / 'tpool', meson.current_build_dir() / 'tpool', check: true)

# Its users cannot write there, and would compile it at each start of a warm program.
if python.found()
  meson.add_install_script(python, files('compile_installed.py'), package_folders)
endif
