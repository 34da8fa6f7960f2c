bench_programs = [
  executable('bare_loop', 'bare_loop.c'),
  executable('round_trips', 'round_trips.c', dependencies: libtpool_shared),
  executable('slow_sync', 'slow_sync.c'),
]
alias_target('bench-programs', programs, bench_programs)
