"""Compiles the package in each of the given folders below the prefix that meson installs to."""

import compileall
import os
import sys

for folder in sys.argv[1:]:
    staged, final = (os.path.join(os.environ[prefix], folder, "tpool")
                     for prefix in ("MESON_INSTALL_DESTDIR_PREFIX", "MESON_INSTALL_PREFIX"))
    if not compileall.compile_dir(staged, ddir=final, quiet=1):
        sys.exit(1)
