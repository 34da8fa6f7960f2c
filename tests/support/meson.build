# It starts thousands of times and dies on purpose, so the sanitizers leave it alone.
testjob = executable('testjob', 'testjob.c', override_options: ['b_sanitize=none'])

libdriver = executable('libdriver', 'libdriver.c', dependencies: [libtpool_shared, jansson])
warmjob = executable('warmjob', 'warmjob.c', dependencies: libtpool_shared)
