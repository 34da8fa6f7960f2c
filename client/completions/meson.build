datadir = get_option('datadir')
install_data('tpctl.bash', rename: 'tpctl', install_dir: datadir / 'bash-completion/completions')
install_data('_tpctl', install_dir: datadir / 'zsh/site-functions')
install_data('tpctl.fish', install_dir: datadir / 'fish/vendor_completions.d')
