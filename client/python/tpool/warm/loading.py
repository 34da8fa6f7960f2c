"""Imports the modules, and notes what their imports depended on."""

import _random
import _signal  # type: ignore[import]
import gc
import os
import random
import stat
import sys
import time

from . import numpy_random
from .command import SAFE_PATH
from .handshake import CHANNEL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

PER_JOB = ("TPOOL_JOB_ID", "TPOOL_ATTEMPT", "TPOOL_SLOT")
# Keeps the place of a job's own folder in the search path while the modules load.
JOB_FOLDER = "/dev/null/job"


def open_descriptors() -> set[int]:
    return {int(name) for name in os.listdir("/proc/self/fd")
            if os.path.lexists(f"/proc/self/fd/{name}")}


def standard_streams() -> list[str]:
    return [os.path.realpath(f"/proc/self/fd/{descriptor}") for descriptor in range(3)]


def main_names() -> list[str]:
    return list(getattr(sys.modules.get("__main__"), "__dict__", ()))


def has_timer() -> bool:
    return any(_signal.getitimer(kind)[0] for kind in (
        _signal.ITIMER_REAL, _signal.ITIMER_VIRTUAL, _signal.ITIMER_PROF))


def is_shareable(descriptor: int) -> bool:
    """Whether jobs can use it in turn and not tell: a device, or a log that is appended to."""
    with open(f"/proc/self/fdinfo/{descriptor}") as file:
        flags = int(file.read().partition("flags:")[2].split()[0], 8)
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISCHR(mode) or flags & (os.O_APPEND | os.O_ACCMODE) == os.O_APPEND | os.O_WRONLY


def mappings() -> list[list[bytes]]:
    with open("/proc/self/maps", "rb") as file:
        return [line.rstrip(b"\n").split(None, 5) for line in file]


def mapped_files() -> set[str]:
    return {os.fsdecode(row[5]) for row in mappings()
            if b"x" in row[1] and row[-1].startswith(b"/")}


def is_generator(kind: type) -> bool:
    return random.Random in kind.__mro__ and random.SystemRandom not in kind.__mro__


def restart_log_clock() -> None:
    logging = vars(sys.modules["logging"])
    logging["_startTime"] = time.time_ns() if type(logging["_startTime"]) is int else time.time()


class Load:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.began = time.time_ns()
        self.home = os.getcwd()
        self.files: set[str] = set()
        path = os.environ.get("PYTHONPATH")
        self.needs_home = bool(path and not all(map(os.path.isabs, path.split(":"))))
        # How many entries the modules have put before the job's folder in the search path.
        self.place = 0
        self._watching = True
        self._seeded: set[int] = set()
        self._entropy: set[int] = set()
        self.foreign_code = any(name.partition(".")[0] not in sys.stdlib_module_names
                                for name in names)
        self._temporary: list[str] = []
        self._missed: list[str] = []
        self._streams, self._main_names = standard_streams(), main_names()
        self._self_seeding = ""
        # The hook cannot be removed, so it is left out where no file of the user's is in play.
        if self.foreign_code:
            sys.addaudithook(self._audit)
        self._import(names)
        self._watching = False
        self.files |= mapped_files()
        for module in list(sys.modules.values()):
            origin = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(origin, str):
                archive = getattr(getattr(module, "__loader__", None), "archive", None)
                self.files.add(archive if isinstance(archive, str) else os.path.abspath(origin))
        # Called before each fork, they draw anew what an import draws.
        self.renewals = self._reseeders()
        if "logging" in sys.modules:
            self.renewals.append(restart_log_clock)
        self.obstacle = self._find_obstacle()

    def _audit(self, event: str, arguments: "tuple[Any, ...]") -> None:
        if self._watching and event in ("tempfile.mkdtemp", "tempfile.mkstemp"):
            self._temporary.append(arguments[0])
        if not self._watching or event != "open" or isinstance(arguments[0], int):
            return
        path = os.fsdecode(arguments[0])
        if (arguments[2] & os.O_ACCMODE == os.O_RDONLY and not path.endswith(".pyc")
                and not path.startswith(("/proc/", "/sys/", "/dev/")) and not os.path.isdir(path)):
            self.files.add(os.path.join(self.home, path))
        self.needs_home |= not os.path.isabs(path)

    def _import(self, names: list[str]) -> None:
        getcwd, seed, urandom = os.getcwd, random.Random.seed, os.urandom
        look_up = type(os.environ).__getitem__

        def noting_look_up(environment: "Any", name: "Any") -> "Any":
            self._missed += [name] if name in PER_JOB else []
            return look_up(environment, name)

        def noting_getcwd() -> str:
            self.needs_home = True
            return getcwd()

        def noting_seed(generator: random.Random, a: "Any" = None, version: int = 2) -> None:
            (self._seeded.discard if a is None else self._seeded.add)(id(generator))
            seed(generator, a, version)

        def noting_urandom(size: int) -> bytes:
            drawn = urandom(size)
            self._entropy.add(int.from_bytes(drawn, "big"))
            return drawn

        spies = [(os, "getcwd", noting_getcwd), (random, "_urandom", noting_urandom),
                 (type(os.environ), "__getitem__", noting_look_up),
                 (random.Random, "seed", noting_seed),
                 (random, "seed", noting_seed.__get__(vars(random)["_inst"]))]
        originals = [(owner, name, getattr(owner, name)) for owner, name, _ in spies]
        for spy in spies:
            setattr(*spy)
        self._import_between_stand_ins(names)
        for original in originals:
            setattr(*original)

    def _import_between_stand_ins(self, names: list[str]) -> None:
        # Last, so that it shadows nothing for the jobs that do not look there.
        searched = self.home in sys.path
        # A string of its own, to be told from an equal one that a module adds.
        last = os.fsdecode(os.fsencode(self.home))
        sys.path += [] if searched else [last]
        sys.path[:0] = [] if SAFE_PATH else [JOB_FOLDER]
        for name in names:
            __import__(name)
        if not searched:
            sys.path[:] = [entry for entry in sys.path if entry is not last]
            sys.path_importer_cache.pop(self.home, None)
        if JOB_FOLDER in sys.path:
            self.place = sys.path.index(JOB_FOLDER)
            del sys.path[self.place]
            sys.path_importer_cache.pop(JOB_FOLDER, None)
            self._uses_job_folder = any(JOB_FOLDER in str(entry) for entry in sys.path)
        else:
            self._uses_job_folder = not SAFE_PATH

    def _reseeders(self) -> "list[Callable[[], object]]":
        """They make each generator as it would be after a new import: fresh, unless seeded."""
        things = gc.get_objects()
        kinds = {kind for kind in set(map(type, things))
                 if is_generator(kind) or numpy_random.is_generator(kind)}
        return list(filter(None, [self._reseeder(thing) for thing in things
                                  if type(thing) in kinds]))

    def _reseeder(self, thing: "Any") -> "Callable[[], object] | None":
        if not is_generator(type(thing)):
            return numpy_random.reseeder(thing, self._entropy)
        if id(thing) in self._seeded:
            return None
        if type(thing).seed is not random.Random.seed:
            self._self_seeding = type(thing).__name__
        # The same as its own `seed`, where that has no spare normal to drop, on fewer pages.
        plain = type(thing) is random.Random and vars(thing)["gauss_next"] is None
        return _random.Random.seed.__get__(thing) if plain else thing.seed

    def after_fork(self) -> "list[Callable[[], object]]":
        """What each job is to call."""
        threading = sys.modules.get("threading")
        return [threading.main_thread()._set_native_id] if threading else []

    def _find_obstacle(self) -> str | None:
        """What the imports left behind that forks would lack or share."""
        if len(sys._current_frames()) > 1:
            return "a loaded module runs a thread, which a fork would lack"
        if has_timer():
            return "a loaded module sets a timer, which a fork would lack"
        if standard_streams() != self._streams:
            return "a loaded module closes or redirects a standard stream"
        if main_names() != self._main_names:
            return "a loaded module changes __main__ on import, before there is a job"
        if self._self_seeding:
            return f"a loaded module's generator {self._self_seeding} seeds itself in its own way"
        for descriptor in open_descriptors() - {0, 1, 2, CHANNEL}:
            if not is_shareable(descriptor):
                name = os.readlink(f"/proc/self/fd/{descriptor}")
                return f"a loaded module holds {name} open, which jobs would share"
        if any(row[1].startswith(b"rw") and row[1].endswith(b"s") for row in mappings()):
            return "a loaded module holds a lock or memory that jobs would share"
        for path in filter(os.path.lexists, self._temporary):
            return f"a loaded module made the temporary {path}, which jobs would share"
        if self._missed:
            return f"a loaded module reads {self._missed[0]} on import, before there is a job"
        if self._uses_job_folder:
            return "a loaded module removes or builds on the job's own entry in sys.path"
        if os.getcwd() != self.home:
            return "a loaded module changes the working folder on import"
        return None
