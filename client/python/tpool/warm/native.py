"""The C library and the interpreter's C interface. Calls keep the interpreter's lock."""

import ctypes

libc = ctypes.PyDLL(None)

# Looked up once, and not in each job.
fork, wait, leave, leave_now = libc.fork, libc.waitpid, libc.exit, libc._exit
flush_streams, put_variable, control, poll = libc.fflush, libc.putenv, libc.fcntl, libc.poll
enter_recursive_call, leave_recursive_call = libc.Py_EnterRecursiveCall, libc.Py_LeaveRecursiveCall

RTLD_DI_LINKMAP = 2


def keep_for_ever(thing: object) -> None:
    libc.Py_IncRef(ctypes.py_object(thing))


def file_system_type(path: bytes) -> int:
    facts = (ctypes.c_ulong * 64)()
    return int(facts[0]) if libc.statfs(path, facts) == 0 else 0


def next_library() -> ctypes.c_void_p:
    """The end of the linker's chain of libraries. It is true once another has been loaded."""
    link = ctypes.c_void_p()
    libc.dlinfo(ctypes.c_void_p(libc._handle), RTLD_DI_LINKMAP, ctypes.byref(link))
    while link.value:
        # The fourth word of a struct link_map is l_next.
        link = ctypes.c_void_p.from_address(link.value + 3 * ctypes.sizeof(link))
    return link
