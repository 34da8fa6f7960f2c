daemon_link = declare_dependency(
  include_directories: '.',
  dependencies: proto,
  link_with: static_library('daemon_link', 'journal.c', 'lines.c', 'link.c', dependencies: proto),
)
