scdoc = find_program('scdoc')
fill = executable('man-fill', 'fill.c', tpctl_full_verbs, dependencies: tpctl_parts)

foreach page : ['tpctl.1', 'tpoold.1', 'libtpool.3', 'tpoold.yaml.5']
  filled = custom_target(
    input: page + '.scd',
    output: page + '.filled',
    command: fill,
    feed: true,
    capture: true,
  )
  custom_target(
    input: filled,
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
