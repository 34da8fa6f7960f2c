subdir('common')
subdir('config')
subdir('worker')
subdir('workers')
