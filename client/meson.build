subdir('common')
subdir('lib')
subdir('tpctl')
subdir('completions')
