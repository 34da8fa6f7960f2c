# Loading libraries would take a quarter of the time of `tpctl submit`, so tpctl is static. For the
# verbs that need more than jansson it runs tpctl-full: the same program, with TPCTL_FULL defined and
# linked to shared libraries.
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
tpctl_base = [libtpool_static, client_common, proto_json_unlinked]
tpctl_unlinked = declare_dependency(
  include_directories: '.',
  dependencies: tpctl_base,
  link_with: static_library('tpctl_parts', tpctl_sources, dependencies: tpctl_base),
)
tpctl_parts = declare_dependency(dependencies: [tpctl_unlinked, jansson])

static_jansson = cc.find_library(
  'jansson',
  static: true,
  required: get_option('static_tpctl').disable_auto_if(get_option('b_sanitize') != 'none'),
)
tpctl_linkage = jansson
if static_jansson.found()
  tpctl_linkage = declare_dependency(
    sources: 'static_passwd.c',
    dependencies: static_jansson,
    compile_args: '-fPIE',
    link_args: '-static-pie',
  )
endif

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
  dependencies: [tpctl_unlinked, tpctl_linkage],
  link_depends: tpctl_full,
  install: true,
)
