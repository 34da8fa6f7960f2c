"""Ends a job. Taking the interpreter apart costs a fork more than all else, since it writes to
every shared page; so that is done only where it could show."""

import _weakref
import atexit
import gc
import io
import os
import sys
from types import BuiltinFunctionType, GeneratorType

from . import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

PLAIN_FILES = (io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.TextIOWrapper)
# Their callbacks only drop an entry from a table.
TIDY_MODULES = ("_weakrefset", "weakref", "logging", "importlib._bootstrap", "_frozen_importlib")


def acts_at_its_end(thing: "Any") -> bool:
    kind = type(thing)
    if kind in (io.StringIO, io.BytesIO):
        return False
    if kind in PLAIN_FILES:
        try:
            return not thing.closed and thing.fileno() > 0
        except (OSError, ValueError):
            return True
    if kind is GeneratorType:
        return thing.gi_frame is not None
    if issubclass(kind, _weakref.ref):
        callback = vars(_weakref.ref)["__callback__"].__get__(thing)
        return not (callback is None or type(callback) is BuiltinFunctionType
                    or getattr(callback, "__module__", None) in TIDY_MODULES)
    return True


def finalizable() -> "list[Any]":
    """Of the objects that are not frozen, those whose end may do something."""
    things = gc.get_objects()
    kinds = {kind for kind in set(map(type, things))
             if hasattr(kind, "__del__") or issubclass(kind, _weakref.ref)}
    return [thing for thing in things
            if type(thing) in kinds and acts_at_its_end(thing)] if kinds else []


def count_descriptors() -> int:
    return len(os.listdir("/proc/self/fd"))


class Ending:
    """To be made when the modules are loaded. `own` is how many descriptors a job will close."""

    def __init__(self, own: int, foreign_code: bool) -> None:
        self._streams = sys.stdout, sys.stderr
        layers = [layer for stream in self._streams
                  for layer in (stream, stream.buffer, getattr(stream.buffer, "raw", None))]
        self._thorough = any(
            type(thing).__name__ != "socket" and not any(thing is layer for layer in layers)
            for thing in finalizable()) or sys.flags.dev_mode or sys.flags.verbose
        self._descriptors = count_descriptors() - own
        self._libraries = None if foreign_code else native.count_libraries()

    def _is_plain(self) -> bool:
        """Flushes the standard streams on its way."""
        try:
            if self._thorough or (sys.stdout, sys.stderr) != self._streams:
                return False
            for stream in self._streams:
                stream.flush()
            return (len(sys._current_frames()) == 1 and not finalizable()
                    and count_descriptors() == self._descriptors)
        except Exception:
            return False

    def leave(self, code: int | None) -> "NoReturn":
        if threading := sys.modules.get("threading"):
            getattr(threading, "_shutdown", int)()
        atexit._run_exitfuncs()
        if code is not None and self._is_plain():
            # The exit handlers of the standard library's C code only free memory.
            if self._libraries == native.count_libraries():
                native.flush_streams(None)
                native.leave_now(code)
            native.leave(code)
        gc.unfreeze()
        if code is None:
            sys.excepthook = lambda *_: None
            raise KeyboardInterrupt
        sys.exit(code)
