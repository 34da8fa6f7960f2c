# systemd finds the default folders under /usr and /usr/local, and the user's under ~/.local too.
unit_settings = {'bindir': get_option('prefix') / get_option('bindir')}
system_unit_dir = get_option('system_unit_dir')
user_unit_dir = get_option('user_unit_dir')

subdir('system')
subdir('user')
install_data('tpool.sysusers', rename: 'tpool.conf', install_dir: 'lib/sysusers.d')
