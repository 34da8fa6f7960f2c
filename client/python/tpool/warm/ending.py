"""Ends a job. Taking the interpreter apart costs a fork more than all else, since it writes to
every shared page; so that is done only where it could show."""

import _weakref
import atexit
import builtins
import ctypes
import gc
import io
import struct
import sys
from _thread import _count as count_threads
from gc import get_objects
from select import POLLNVAL
from types import BuiltinFunctionType, CellType, FunctionType, GeneratorType, MethodType

from . import native

# Whatever a job does to the built-in names, the functions below keep these.
globals()["__builtins__"] = dict(vars(builtins))

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, NoReturn

INERT = {tuple, list, dict, set, BuiltinFunctionType, FunctionType, CellType, MethodType}
PLAIN_FILES = (io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.TextIOWrapper)
# Their callbacks only drop an entry from a table.
TIDY_MODULES = ("_weakrefset", "weakref", "logging", "importlib._bootstrap", "_frozen_importlib")
# What a job opens gets the lowest free number.
WATCHED_DESCRIPTORS = 256
F_GETFD = 1
POLLED = struct.Struct("ihh")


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
    things = get_objects()
    kinds = {kind for kind in set(map(type, things)) - INERT
             if hasattr(kind, "__del__") or issubclass(kind, _weakref.ref)}
    return [thing for thing in things
            if type(thing) in kinds and acts_at_its_end(thing)] if kinds else []


class Vacancies:
    """The low descriptors that are not in use. A listing of /proc would cost a job 4% more."""

    def __init__(self, soon_closed: int) -> None:
        numbers = [number for number in range(WATCHED_DESCRIPTORS)
                   if number == soon_closed or native.control(number, F_GETFD) < 0]
        self._count = len(numbers)
        self._all_vacant = b"".join([POLLED.pack(number, 0, POLLNVAL) for number in numbers])
        self._answers = bytearray(self._all_vacant)
        self._polled = ctypes.byref(ctypes.c_char.from_buffer(self._answers))

    def remain(self) -> bool:
        return bool(native.poll(self._polled, self._count, 0) == self._count
                    and self._answers == self._all_vacant)


def run_exit_handlers() -> None:
    """The failure of one that is not Python code is reported with no frame, so not with ours."""
    hook = getattr(sys, "unraisablehook", None) or sys.__unraisablehook__

    def report(facts: "Any") -> None:
        ours = facts.exc_traceback and facts.exc_traceback.tb_frame.f_globals is globals()
        if ours:
            facts = type(facts)((facts.exc_type, facts.exc_value.with_traceback(None), None,
                                 facts.err_msg, facts.object))
        hook(facts)

    sys.unraisablehook = report
    atexit._run_exitfuncs()
    if getattr(sys, "unraisablehook", None) is report:
        sys.unraisablehook = hook


class Ending:
    """To be made when the modules are loaded. `own` is a descriptor that a job will close."""

    def __init__(self, own: int, foreign_code: bool) -> None:
        self._streams = sys.stdout, sys.stderr
        buffers = [getattr(stream, "buffer", None) for stream in self._streams]
        layers = [*self._streams, *buffers, *(getattr(buffer, "raw", None) for buffer in buffers)]
        self._thorough = any(
            type(thing).__name__ != "socket" and not any(thing is layer for layer in layers)
            for thing in finalizable()) or sys.flags.dev_mode or sys.flags.verbose
        self._vacancies = Vacancies(own)
        self._foreign_code = foreign_code or native.next_library()

    def _is_plain(self) -> bool:
        """Flushes the standard streams on its way."""
        try:
            if self._thorough or (sys.stdout, sys.stderr) != self._streams:
                return False
            for stream in self._streams:
                stream.flush()
            return not count_threads() and not finalizable() and self._vacancies.remain()
        except Exception:
            return False

    def short_cut(self) -> "Callable[[int], object] | None":
        """A way out that leaves the interpreter standing, where nothing could tell."""
        if not self._is_plain():
            return None
        if self._foreign_code:
            return native.leave
        # The exit handlers of the standard library's C code only free memory.
        native.flush_streams(None)
        return native.leave_now

    def leave(self, code: int | None) -> "NoReturn":
        if "threading" in sys.modules:
            getattr(sys.modules["threading"], "_shutdown", int)()
        if atexit._ncallbacks():
            run_exit_handlers()
        if code is not None and (leave := self.short_cut()):
            leave(code)
        gc.unfreeze()
        if code is None:
            sys.excepthook = lambda *_: None
            raise KeyboardInterrupt
        raise SystemExit(code)
