# NAME: the dependencies of test_NAME.c.
unit_suites = {
  'allocation': [proto],
  'bytes_json': [proto_json],
  'config': [daemon_config],
  'field_json': [proto_json],
  'field_pack': [proto],
  'field_yaml': [proto_yaml],
  'id_bits': [client_common],
  'id_set': [proto],
  'instant': [proto],
  'journal': [daemon_link],
  'lines': [daemon_link],
  'link': [daemon_link],
  'pool_settings': [proto_json],
  'quantity': [proto],
}

unit_main = static_library('unit_main', 'main.c', dependencies: check)
foreach name, needs : unit_suites
  suite = executable(
    'test_' + name,
    'test_@0@.c'.format(name),
    dependencies: [check, needs],
    link_with: unit_main,
  )
  test(name, suite, suite: 'unit', timeout: 300)
endforeach
