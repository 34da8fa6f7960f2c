# NAME: the dependencies of test_NAME.c.
unit_suites = {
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
