"""Makes a grandchild whose parent is gone, so that it passes to the worker."""

import ctypes
import os

from . import native

# CLONE_VM, CLONE_VFORK, CLONE_PARENT_SETTID and SIGCHLD.
BORROWING_CHILD = 0x100 | 0x4000 | 0x100000 | 17
STACK_BYTES = 256 << 10


class Context(ctypes.Structure):
    """The start of glibc's ucontext_t, and room for the rest."""

    _fields_ = [("flags", ctypes.c_ulong), ("link", ctypes.c_void_p), ("stack", ctypes.c_void_p),
                ("stack_flags", ctypes.c_int), ("stack_size", ctypes.c_size_t),
                ("rest", ctypes.c_longdouble * 512)]


def new_stack() -> int:
    allocate = native.libc.malloc
    allocate.restype = ctypes.c_void_p
    return int(allocate(STACK_BYTES))


class Forker:
    def __init__(self) -> None:
        self._pid = os.getpid()

    def _split(self) -> int:
        """Returns the pid of the process in between; in the grandchild, anything."""
        child = int(native.fork())
        if child == 0:
            if native.fork() != 0:
                native.leave_now(0)
            os.setsid()
        return child

    def fork(self) -> bool:
        """True in the grandchild, which leads a session. Python's fork handlers run once."""
        native.before_fork()
        child = self._split()
        if os.getpid() != self._pid:
            # Else the second fork has failed, and this is the process in between.
            if os.getsid(0) != os.getpid():
                native.leave_now(1)
            native.after_fork_in_child()
            return True
        native.after_fork_in_parent()
        if child > 0:
            os.waitpid(child, 0)
        return False


class BorrowingForker(Forker):
    """Copies the address space once and not twice: the process in between borrows ours.

    No Python can run there, so it is a chain of C calls. We switch to a context that calls clone.
    The child switches to one that calls daemon, which forks and lets the parent exit. Both contexts
    link back to ours, so this process and the grandchild each return from swapcontext.
    """

    def __init__(self) -> None:
        super().__init__()
        libc = native.libc
        self._own, self._child = Context(), ctypes.c_int()
        self._detach, self._clone = self._context(), self._context()
        libc.makecontext(self._detach, libc.daemon, 2, 1, 1)
        self._cloning = (self._clone, libc.clone, 5, libc.setcontext,
                         ctypes.c_void_p(new_stack() + STACK_BYTES), BORROWING_CHILD, self._detach,
                         ctypes.byref(self._child))
        self._arguments = ctypes.byref(self._own), self._clone

    def _context(self) -> object:
        context = Context()
        native.libc.getcontext(ctypes.byref(context))
        context.link = ctypes.addressof(self._own)
        context.stack, context.stack_size = new_stack(), STACK_BYTES
        return ctypes.byref(context)

    def _split(self) -> int:
        self._child.value = 0
        # A context that has returned is used up. The other returns only in the grandchild.
        native.libc.makecontext(*self._cloning)
        native.libc.swapcontext(*self._arguments)
        return self._child.value


def make_forker() -> Forker:
    known = os.uname().machine == "x86_64" and ctypes.sizeof(ctypes.c_void_p) == 8
    return BorrowingForker() if known and hasattr(native.libc, "gnu_get_libc_version") else Forker()
