"""Prints the folder below a prefix in which this interpreter looks for packages."""

import os
import site
import sys
import sysconfig

prefix = sys.argv[1]
usual = sysconfig.get_path("purelib", "posix_prefix", {"base": prefix})
below = [folder for folder in site.getsitepackages()
         if folder.startswith(os.path.join(prefix, "lib", ""))]
print(os.path.relpath(below[0] if below else usual, prefix))
