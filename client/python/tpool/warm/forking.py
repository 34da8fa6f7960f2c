"""Makes a grandchild whose parent is gone, so that it passes to the worker."""

import _signal  # type: ignore[import]
import ctypes
import gc
import os
from os import getpid

from . import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# CLONE_VM, CLONE_VFORK, CLONE_PARENT_SETTID and SIGCHLD.
BORROWING_CHILD = 0x100 | 0x4000 | 0x100000 | 17
STACK_BYTES = 256 << 10


class Handlers:
    """Those of os.register_at_fork. To them all forks are one, which the template never finishes.

    The rest of what os.fork does is to mend what other threads held, and there are none.
    """

    # The one also mends after threads, and the other's generator is seeded before the fork.
    NEEDLESS = (("threading", "_after_fork"), ("random", "Random.seed"))

    def __init__(self) -> None:
        self._before, self._in_child = self._find("before"), self._find("after_in_child")

    @staticmethod
    def _find(moment: str) -> "list[Callable[[], object]]":
        """The interpreter's own list. The search is quick while few modules are loaded."""
        def marker() -> None:
            pass

        os.register_at_fork(**{moment: marker})
        [handlers] = [holder for holder in gc.get_referrers(marker) if type(holder) is list]
        handlers.remove(marker)
        return handlers

    def begin(self) -> "list[Callable[[], object]]":
        """Returns those that each job is to call."""
        call_each(self._before[::-1])
        return [handler for handler in self._in_child
                if (getattr(handler, "__module__", None),
                    getattr(handler, "__qualname__", None)) not in self.NEEDLESS]


def hold_signals() -> "list[Callable[[], object]]":
    """A module's signal handlers are for jobs alone. Returns what each job is to call."""
    handlers = {number: _signal.getsignal(number) for number in _signal.valid_signals()}
    handled = [number for number, handler in handlers.items()
               if callable(handler) and handler is not _signal.default_int_handler]
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, handled)
    return [lambda: _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)] if handled else []


def call_each(handlers: "list[Callable[[], object]]") -> None:
    """A cold run would not call them, so it would not show their failures either."""
    for handler in handlers:
        try:
            handler()
        except Exception:
            pass


def fork_twice() -> int:
    child = native.fork()
    if child == 0:
        if native.fork() != 0:
            os._exit(0)
        os.setsid()
        return getpid()
    if child > 0:
        native.wait(child, None, 0)
    return 0


class Context(ctypes.Structure):
    """The start of glibc's ucontext_t, and room for the rest."""

    _fields_ = [("flags", ctypes.c_ulong), ("link", ctypes.c_void_p), ("stack", ctypes.c_void_p),
                ("stack_flags", ctypes.c_int), ("stack_size", ctypes.c_size_t),
                ("rest", ctypes.c_longdouble * 512)]


def new_stack() -> int:
    allocate = native.libc.malloc
    allocate.restype = ctypes.c_void_p
    return int(allocate(STACK_BYTES))


def new_context(successor: Context) -> object:
    context = Context()
    native.libc.getcontext(ctypes.byref(context))
    context.link = ctypes.addressof(successor)
    context.stack, context.stack_size = new_stack(), STACK_BYTES
    return ctypes.byref(context)


def make_borrowing_forker() -> "Callable[[], int]":
    """Copies the address space once and not twice: the process in between borrows ours.

    No Python can run there, so it is a chain of C calls. We switch to a context that calls clone.
    The child switches to one that calls daemon, which forks and lets the parent exit. Both contexts
    link back to ours, so this process and the grandchild each return from swapcontext.
    """
    libc, own, lender = native.libc, Context(), getpid()
    make, swap, wait = libc.makecontext, libc.swapcontext, native.wait
    detach, clone = new_context(own), new_context(own)
    make(detach, libc.daemon, 2, 1, 1)
    borrower = memoryview(bytearray(4)).cast("i")
    cloning = (clone, libc.clone, 5, libc.setcontext, ctypes.c_void_p(new_stack() + STACK_BYTES),
               BORROWING_CHILD, detach, ctypes.byref(ctypes.c_int.from_buffer(borrower)))
    swapping = ctypes.byref(own), clone

    def fork() -> int:
        borrower[0] = 0
        # A context that has returned is used up. The other returns only in the grandchild.
        make(*cloning)
        swap(*swapping)
        pid = getpid()
        if pid == lender:
            if borrower[0]:
                wait(borrower[0], None, 0)
            return 0
        if pid == borrower[0]:
            # The second fork has failed, and this process has trodden on its lender's stack.
            os.kill(lender, _signal.SIGKILL)
            os._exit(1)
        return pid

    return fork


def make_forker() -> "Callable[[], int]":
    """What it returns gives 0 here, and in the grandchild, which leads a session, its pid."""
    known = os.uname().machine == "x86_64" and ctypes.sizeof(ctypes.c_void_p) == 8
    if known and hasattr(native.libc, "gnu_get_libc_version"):
        return make_borrowing_forker()
    return fork_twice
