foreach unit : ['tpoold.service.in', 'tpoold.socket.in', '../tpoold-jobs.service.in']
  configure_file(
    input: unit,
    output: '@BASENAME@',
    configuration: unit_settings,
    install_dir: system_unit_dir,
  )
endforeach
