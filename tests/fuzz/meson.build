# NAME: the dependencies of fuzz_NAME.c, whose seeds are in seeds/NAME.
fuzz_targets = {
  'batch': [
    proto_yaml,
    declare_dependency(
      include_directories: '../../client/tpctl',
      sources: files('../../client/tpctl/batch_file.c'),
    ),
  ],
  'config': [daemon_config],
  'fields': [proto_json],
  'flags': [proto_json],
  'framing': [
    proto_json,
    declare_dependency(
      include_directories: '../../daemon/rpc',
      sources: files('../../daemon/rpc/inbox.c', '../../daemon/rpc/message.c'),
    ),
  ],
  'instant': [],
  'journal': [daemon_link],
  'link': [daemon_link],
  'packed': [proto_json],
  'quantity': [],
  'selector': [tpctl_parts, declare_dependency(sources: tpctl_full_verbs)],
}

# Declared in every build, so that clang-tidy knows them; only `./dev fuzz` builds them.
fuzz_common = static_library('fuzz_common', 'fuzz.c', dependencies: proto, build_by_default: false)
fuzzers = []
foreach name, needs : fuzz_targets
  fuzzers += executable(
    'fuzz_' + name,
    'fuzz_@0@.c'.format(name),
    dependencies: [proto, needs],
    link_with: fuzz_common,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
alias_target('fuzzers', fuzzers)
