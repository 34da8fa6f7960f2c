"""Runs a command in a fork as the interpreter's own main function does."""

import runpy
import sys

from . import native
from .command import SAFE_PATH, Command


def install(command: Command, place: int) -> None:
    """`place` is where the job's own folder belongs in the search path."""
    sys.modules["__main__"] = command.main
    sys.argv[:] = command.argv
    sys.orig_argv = command.words
    sys.executable = command.executable
    if not SAFE_PATH:
        sys.path.insert(place, command.path_entry)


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
    # Here a call of exec counts too, and runpy has made one.
    for _ in range(depth + 1):
        native.leave_recursive_call()


def flush_quietly() -> None:
    for name in ("stderr", "stdout"):
        try:
            getattr(sys, name).flush()
        except Exception:
            pass


def run(command: Command) -> BaseException | None:
    """Returns what the program raised."""
    try:
        if command.code:
            if sys.version_info < (3, 12):
                native.leave_recursive_call()
            exec(command.code, vars(sys.modules["__main__"]))
        else:
            vars(runpy)["_run_module_as_main"](command.module)
    except BaseException as error:
        return without_own_frame(error)
    return None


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
    try:
        sys.excepthook(*facts)
    except SystemExit as request:
        return request
    except BaseException as failure:
        print("Error in sys.excepthook:", file=sys.stderr)
        sys.__excepthook__(type(failure), without_own_frame(failure), failure.__traceback__)
        print("\nOriginal exception was:", file=sys.stderr)
        sys.__excepthook__(*facts)
    return error


def conclude(command: Command, error: BaseException | None) -> int | None:
    """The exit code, or None where the process is to die of SIGINT."""
    if command.file:
        flush_quietly()
    if error is not None and not isinstance(error, SystemExit):
        error = report(error)
    if isinstance(error, SystemExit):
        return exit_code(error)
    if command.file:
        for name in ("__file__", "__cached__"):
            getattr(sys.modules.get("__main__"), "__dict__", {}).pop(name, None)
    return None if type(error) is KeyboardInterrupt else int(error is not None)
