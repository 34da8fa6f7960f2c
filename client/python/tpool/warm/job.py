"""Runs a command in a fork as the interpreter's own main function does."""

import builtins
import os
import runpy
import sys
from importlib.machinery import BuiltinImporter, SourceFileLoader
from types import ModuleType

from . import native
from .command import SAFE_PATH

# Whatever a job does to the built-in names, the functions below keep these.
globals()["__builtins__"] = dict(vars(builtins))
display = sys.__excepthook__


def make_main(file: str | None) -> ModuleType:
    main = ModuleType("__main__")
    vars(main).update(__loader__=BuiltinImporter, __annotations__={}, __builtins__=builtins)
    if file:
        vars(main).update(__file__=file, __cached__=None,
                          __loader__=SourceFileLoader("__main__", file))
    return main


def reopen_stdin() -> None:
    """The object was made for /dev/null. It is kept, since a loaded module may hold it."""
    stdin = sys.__stdin__
    assert stdin
    buffer = open(0, "rb", closefd=False)
    setattr(buffer.raw, "name", "<stdin>")
    type(stdin).__init__(stdin, buffer, stdin.encoding, stdin.errors, "\n")


def discount_own_frames() -> None:
    """Leaves a job of `run`, called by our caller, as deep a recursion as a cold one has."""
    depth, frame = 0, sys._getframe()
    while frame:
        depth, frame = depth + 1, frame.f_back  # type: ignore[assignment]
    if sys.version_info >= (3, 12):
        sys.setrecursionlimit(sys.getrecursionlimit() + depth)
        return
    # Here a call of exec counts too. `run` makes one, and runpy has made one.
    for _ in range(depth + 2):
        native.leave_recursive_call()


def flush_quietly() -> None:
    try:
        sys.stderr.flush()
    except Exception:
        pass
    try:
        sys.stdout.flush()
    except Exception:
        pass


def without_own_frame(error: BaseException) -> BaseException:
    return error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)


def exit_code(request: SystemExit) -> int:
    if request.code is None or isinstance(request.code, int):
        code = request.code or 0
        return code & 0xFF if -sys.maxsize <= code <= sys.maxsize else 0xFF
    try:
        print(request.code, file=sys.stderr or sys.__stderr__)
    except Exception:
        pass
    return 1


def report(error: BaseException) -> BaseException:
    """Returns `error`, or the SystemExit that the program's hook raised in its place."""
    facts = type(error), error, error.__traceback__
    sys.last_type, sys.last_value, sys.last_traceback = facts
    if sys.version_info >= (3, 12):
        sys.last_exc = error
    if not hasattr(sys, "excepthook"):
        print("sys.excepthook is missing", file=sys.stderr)
        display(*facts)
        return error
    try:
        sys.excepthook(*facts)
    except SystemExit as request:
        return request
    except BaseException as failure:
        print("Error in sys.excepthook:", file=sys.stderr)
        display(type(failure), without_own_frame(failure), failure.__traceback__)
        print("\nOriginal exception was:", file=sys.stderr)
        display(*facts)
    return error


class Job:
    """`place` is where a job's own folder belongs in the search path."""

    def __init__(self, place: int) -> None:
        self._place = place
        self._search_path = sys.path[:]
        # Behind os.environ, whose own methods would cost each job a dozen page faults.
        self._variables: dict[bytes, bytes] = vars(os.environb)["_data"]
        # The C library points into these. Its setenv would keep a copy of every value ever set.
        self._assignments: dict[bytes, bytes] = {}
        native.keep_for_ever(self._assignments)

    def prepare(self, executable: str, path_entry: str, file: str | None, source: bytes | str,
                module: str) -> None:
        """Before the fork, for all the jobs that have this program."""
        self._file, self._module = file, module
        # First, as the compiler may import a codec or unicodedata.
        sys.path[:] = self._search_path
        self._code = compile(source, file or "<string>", "exec", dont_inherit=True)
        self._globals = vars(sys.modules["__main__"])
        self._globals.clear()
        self._globals.update(vars(make_main(file)))
        sys.executable = executable
        if not SAFE_PATH:
            sys.path.insert(self._place, path_entry)

    def set_variable(self, name: bytes, value: bytes | None) -> None:
        if value is None:
            del os.environb[name]
            return
        assignment = name + b"=" + value
        native.put_variable(assignment)
        self._assignments[name], self._variables[name] = assignment, value

    def run(self) -> BaseException | None:
        """Returns what the program raised."""
        try:
            if self._module:
                if sys.version_info < (3, 12):
                    native.enter_recursive_call(b"")
                vars(runpy)["_run_module_as_main"](self._module)
            else:
                # A plain call would stop counting as recursion once Python has specialised it.
                exec(*(self._code, self._globals))
        except BaseException as error:
            return without_own_frame(error)
        return None

    def conclude(self, error: BaseException | None) -> int | None:
        """The exit code, or None where the process is to die of SIGINT."""
        # Held here, they would outlive their module.
        names, self._globals = self._globals, {}
        if self._file:
            flush_quietly()
        if error is not None and not isinstance(error, SystemExit):
            error = report(error)
        if isinstance(error, SystemExit):
            return exit_code(error)
        if self._file:
            names.pop("__file__", None)
            names.pop("__cached__", None)
        return None if type(error) is KeyboardInterrupt else int(error is not None)
