# tpctl loads no shared library that `tpctl submit` can do without. For the verbs that need more it
# runs tpctl-full: the same program, with TPCTL_FULL defined and those libraries linked.
tpctl_sources = files(
  'collector.c',
  'help.c',
  'job.c',
  'map_feeder.c',
  'map_items.c',
  'map_template.c',
  'options.c',
  'output.c',
  'progress.c',
  'report.c',
  'selection.c',
  'session.c',
  'sink.c',
  'submission.c',
  'text.c',
  'timeline_svg.c',
  'verb.c',
  'verbs/await.c',
  'verbs/change.c',
  'verbs/complete.c',
  'verbs/daemon.c',
  'verbs/events.c',
  'verbs/log.c',
  'verbs/map.c',
  'verbs/metrics.c',
  'verbs/pool.c',
  'verbs/retry.c',
  'verbs/run.c',
  'verbs/status.c',
  'verbs/submit.c',
  'verbs/timeline.c',
)
# Their handlers stand under `#ifdef TPCTL_FULL`.
tpctl_full_verbs = files(
  'verbs/batch.c',
  'verbs/list.c',
  'verbs/pool_list.c',
  'verbs/top.c',
)
tpctl_full_sources = files(
  'batch_file.c',
  'table.c',
  'top/model.c',
  'top/screen.c',
  'top/tail.c',
  'top/view.c',
)
tpctl_full_libraries = [
  dependency('ncursesw'),
  dependency('smartcols'),
  proto_yaml,
]

tpctl_full_dir = get_option('libexecdir') / 'tpool'
tpctl_base = [libtpool_static, client_common, proto_json]
tpctl_parts = declare_dependency(
  include_directories: '.',
  dependencies: tpctl_base,
  link_with: static_library('tpctl_parts', tpctl_sources, dependencies: tpctl_base),
)

tpctl_full = executable(
  'tpctl-full',
  'main.c',
  tpctl_full_verbs,
  tpctl_full_sources,
  c_args: '-DTPCTL_FULL',
  dependencies: [tpctl_parts, tpctl_full_libraries],
  install: true,
  install_dir: tpctl_full_dir,
)
tpctl = executable(
  'tpctl',
  'main.c',
  tpctl_full_verbs,
  c_args: '-DFULL_DIR_FROM_BINDIR="@0@"'.format(up_from['bindir'] / tpctl_full_dir),
  dependencies: tpctl_parts,
  link_depends: tpctl_full,
  install: true,
)
