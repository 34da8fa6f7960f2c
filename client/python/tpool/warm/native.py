"""The C library and the interpreter's C interface. Calls keep the interpreter's lock."""

import ctypes
import os

libc = ctypes.PyDLL(None)

# Looked up once, and not in each job.
fork, leave, leave_now = libc.fork, libc.exit, libc._exit
flush_streams = libc.fflush
before_fork = libc.PyOS_BeforeFork
after_fork_in_parent = libc.PyOS_AfterFork_Parent
after_fork_in_child = libc.PyOS_AfterFork_Child
leave_recursive_call = libc.Py_LeaveRecursiveCall


def bind_symbols() -> None:
    """Calls what only jobs call, or else each would have the dynamic linker search for it."""
    os.getsid(0)
    os.dup2(0, 0)
    # As PyOS_AfterFork_Child does. It is room for a Py_tss_t.
    key = (ctypes.c_long * 4)()
    libc.PyThread_tss_create(key)
    libc.PyThread_tss_delete(key)


def file_system_type(path: bytes) -> int:
    facts = (ctypes.c_ulong * 64)()
    return int(facts[0]) if libc.statfs(path, facts) == 0 else 0


class LibraryInfo(ctypes.Structure):
    """The start of struct dl_phdr_info."""

    _fields_ = [("skipped", ctypes.c_void_p * 4), ("loads", ctypes.c_ulonglong)]


_loads = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(LibraryInfo))(
    lambda info: info.contents.loads)
_iterate = libc.dl_iterate_phdr


def count_libraries() -> int:
    """How many shared libraries have ever been loaded."""
    return int(_iterate(_loads, None))
