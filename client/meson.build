subdir('common')
subdir('lib')
subdir('tpctl')
