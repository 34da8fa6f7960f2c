import sys

# Python has put the working folder first, where a file could stand in for a module of ours.
if not getattr(sys.flags, "safe_path", False) and not sys.flags.isolated:
    del sys.path[0]

from .server import main  # noqa: E402

main(sys.argv[1:])
