"""Tells whether what the interpreter loaded is still what a new one would load."""

import os
import select
import site
import sys
import time
from importlib.machinery import FileFinder, SourceFileLoader, all_suffixes

from . import native
from .handshake import Cold, Stale

# IN_MODIFY, IN_ATTRIB and IN_DELETE_SELF; IN_MOVE_SELF.
CHANGED, MOVED = 0x2 | 0x4 | 0x400, 0x800
# Where inotify sees every change: ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS, ZFS and SquashFS.
LOCAL_FILE_SYSTEMS = {0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0x794C7630, 0xF2F52010,
                      0x2FC12FC1, 0x73717368}
# What changed this lately may change again and keep its times.
SETTLED_NANOSECONDS = 2 * 10**9
# The same where the times are from this kernel's clock, which ticks every 10 ms or sooner.
SETTLED_LOCAL_NANOSECONDS = 30 * 10**6
IMPORTABLE = (*all_suffixes(), ".pth", ".egg-link")

Signature = tuple[int, int, int, int] | None


def signature(path: str) -> Signature:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_ino, status.st_dev, status.st_size


def is_local(path: str) -> bool:
    return native.file_system_type(os.fsencode(path)) in LOCAL_FILE_SYSTEMS


def is_settled(path: str, seen: Signature) -> bool:
    """Whether the next change is sure to give it another signature."""
    if not seen:
        return True
    age = time.time_ns() - seen[0]
    return age > SETTLED_NANOSECONDS or (
        age > SETTLED_LOCAL_NANOSECONDS and seen[0] % 10**9 != 0 and is_local(path))


def ancestors(path: str) -> list[str]:
    parent = os.path.dirname(path)
    return [] if parent == path else [parent, *ancestors(parent)]


class Files:
    """A stat of each would cost a job more than its fork, so inotify takes those that it can."""

    def __init__(self, paths: set[str], loading_began: int) -> None:
        self._notifier = native.libc.inotify_init1(os.O_CLOEXEC)
        self._poll = select.poll()
        if self._notifier >= 0:
            self._poll.register(self._notifier, select.POLLIN)
        self._folders: dict[str, bool] = {}
        watched = set(filter(self._watch, paths))
        signatures = {path: signature(path) for path in paths}
        self._polled = {path: signatures[path] for path in paths - watched}
        now = time.time_ns()
        self._torn = any(seen and loading_began < seen[0] <= now for seen in signatures.values())

    def _add(self, path: str, events: int) -> bool:
        return bool(native.libc.inotify_add_watch(self._notifier, os.fsencode(path), events) >= 0)

    def _watch_folder(self, folder: str) -> bool:
        if folder not in self._folders:
            parent = os.path.dirname(folder)
            self._folders[folder] = (
                not os.path.islink(folder) and self._add(folder, MOVED) and is_local(folder)
                and (parent == folder or self._watch_folder(parent)))
        return self._folders[folder]

    def _watch(self, path: str) -> bool:
        return (self._watch_folder(os.path.dirname(path)) and not os.path.islink(path)
                and self._add(path, CHANGED | MOVED))

    def check(self) -> None:
        if self._torn or self._poll.poll(0):
            raise Stale("a file that the warm program loaded has changed")
        for path, seen in self._polled.items():
            if signature(path) != seen:
                raise Stale(f"{path} has changed")


class Folder:
    """The entries of a folder that bear on imports."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._seen: object = ()
        self._names: frozenset[str] = frozenset()

    def names(self) -> frozenset[str]:
        seen = signature(self.path)
        if seen != self._seen:
            self._seen = seen if is_settled(self.path, seen) else ()
            self._names = self._list()
        return self._names

    def _list(self) -> frozenset[str]:
        try:
            with os.scandir(self.path) as entries:
                return frozenset(
                    entry.name.partition(".")[0] for entry in entries
                    if entry.name.endswith(IMPORTABLE)
                    or "." not in entry.name and entry.name != "__pycache__" and entry.is_dir())
        except OSError:
            return frozenset()


class SearchPath:
    """`home` is the folder in which the warm program started, and may have found modules.
    `ahead` has the folders that those put before a job's own.
    """

    def __init__(self, home: str, ahead: list[str]) -> None:
        paths = {*sys.path, *filter(None, [site.USER_SITE])}
        self._folders = [(folder, folder.names()) for folder in map(Folder, paths)]
        self._first = Folder(home)
        self._home = home
        self._ahead = [folder for folder, _ in self._folders if folder.path in ahead]
        self._origins: dict[str, str | None] = {}
        self._local: list[str] = []
        for name, module in sys.modules.items():
            spec = getattr(module, "__spec__", None)
            if spec and "." not in name + spec.name and spec.origin not in ("built-in", "frozen"):
                self._origins[name] = spec.origin
                place = next(iter(spec.submodule_search_locations or [spec.origin or ""]))
                if os.path.dirname(place) == home and home not in sys.path:
                    self._local.append(name)

    def grounds(self, first: str | None) -> list[str]:
        """The paths that `check` has looked at."""
        paths = [folder.path for folder, _ in self._folders]
        if first is None:
            return paths
        namesakes = sorted(self._origins.keys() & self._first.names())
        return [*paths, first, *(f"{first}/{name}{end}" for name in namesakes
                                 for end in ("", ".py", "/__init__.py"))]

    def check(self, first: str | None) -> None:
        """`first` is the folder that the job's own search path starts with."""
        for folder, names in self._folders:
            if folder.names() != names:
                raise Stale(f"the modules in {folder.path} have changed")
        if self._local and first != self._home:
            raise Cold(f"it would not find the loaded module {self._local[0]} in {self._home}")
        if first is None:
            return
        if first != self._first.path:
            self._first = Folder(first)
        for folder in self._ahead:
            # Which of the two a cold run finds depends on the order of its imports.
            shared = folder.names() & self._first.names()
            if shared and not os.path.samefile(folder.path, first):
                raise Cold(f"{min(shared)} is in both {first} and {folder.path}, "
                           "which a loaded module puts before it")
        for name in self._origins.keys() & self._first.names():
            spec = FileFinder(first, (SourceFileLoader, all_suffixes())).find_spec(name)
            if spec and spec.origin and spec.origin != self._origins[name]:
                raise Cold(f"{spec.origin} shadows the loaded module {name}")
