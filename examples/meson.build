executable('checksums', 'checksums.c', dependencies: libtpool_shared)
