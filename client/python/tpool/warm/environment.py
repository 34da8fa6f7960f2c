"""The difference between the warm program's environment and a job's."""

import os
import sys

OURS = (b"TPOOL_WARM", b"TPOOL_WARM_LIBRARY")
BOOKKEEPING = (b"PWD", b"OLDPWD", b"SHLVL", b"_")
# The shell that runs the warm command gives these values of its own.
RESET = (b"IFS", b"OPTIND", b"PPID")


def return_library() -> None:
    """Takes back the folder in which the worker let Python find this package."""
    library = os.environ.get("TPOOL_WARM_LIBRARY")
    path = os.environ.get("PYTHONPATH", "").split(":")
    if library not in path:
        return
    del path[len(path) - 1 - path[::-1].index(library)]
    os.environ["PYTHONPATH"] = ":".join(path)
    if not path:
        del os.environ["PYTHONPATH"]
    if library in sys.path and library not in [os.path.abspath(entry) for entry in path]:
        sys.path.remove(library)


class Environment:
    """Made before any module is loaded, so that what the modules set stays set."""

    def __init__(self) -> None:
        self.command = os.environ["TPOOL_WARM"]
        return_library()
        for name in OURS + BOOKKEEPING + RESET:
            os.environb.pop(name, None)
        self._first = {name + b"=" + value for name, value in os.environb.items()}
        with open("/proc/self/environ", "rb") as file:
            given = file.read().split(b"\0")
        # Python itself sets this in the C locale, as it would in a cold run.
        self._coerced = {variable for variable in self._first.difference(given)
                         if variable.startswith(b"LC_CTYPE=")}
        self._first -= self._coerced
        self._kept = {b"", b"LC_CTYPE"} if self._coerced else {b""}
        self._latest: set[bytes] = set()
        self.altered: list[str] | None = None

    def compare(self, variables: list[bytes]) -> list[str]:
        """The names that the warm command has set on its way to Python, as a wrapper may."""
        if self.altered is None:
            names = [variable.partition(b"=")[0] for variable in self._first.difference(variables)]
            self._kept.update(names)
            self.altered = sorted(map(os.fsdecode, names))
        return self.altered

    def changes(self, variables: list[bytes]) -> list[tuple[bytes, bytes | None]]:
        """From the last job's own variables, and those that the shell would not pass on, to these.

        None takes a variable out.
        """
        own = [variable for variable in variables if variable not in self._first]
        parts = [variable.partition(b"=") for variable in own if variable not in self._latest]
        changes: dict[bytes, bytes | None] = {name: value for name, _, value in parts}
        for variable in self._latest.difference(own):
            name = variable.partition(b"=")[0]
            changes.setdefault(name, os.environb.get(name))
        self._latest = set(own)
        return [change for change in changes.items() if change[0] not in self._kept]
