"""The process of which each job is a copy.

A fork makes all its pages read-only again, and in Python even a look at an object is a write. So
each page that a step touches costs a fault here, and a fault and a copy in the job. The checker
therefore does all that it can, this process does what must be in the job's memory, and the job is
left with the least.

An order is a packet with the job's streams, its gate, a file and its folder as descriptors. Its
text is the size of what the file holds: the program, or None for the same as before;
`sys.orig_argv`; `sys.argv`; the variables that change; and whether stdin is other than /dev/null.
"""

import _socket
import gc
import marshal
import struct
import sys
from os import _exit, close, closerange, fchdir, pread, read, write

from .forking import make_forker
from .handshake import CHANNEL
from .job import Job

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

ORDER_DESCRIPTORS = struct.Struct("6i")
_kept: list[object] = []


def serve(checker: _socket.socket, job: Job, renewals: "list[Callable[[], object]]") -> bool:
    """Returns in each job's process once the worker lets it run, with whether it has input."""
    receive, hang_up, fork = checker.recvmsg, checker.close, make_forker()
    unpack, load, set_variable = ORDER_DESCRIPTORS.unpack, marshal.loads, job.set_variable
    room = _socket.CMSG_SPACE(ORDER_DESCRIPTORS.size)
    # Or each job would take them apart as it returns.
    _kept.extend(locals().values())
    # Descriptors arrive at the lowest free numbers, so a job's streams are in place at once.
    closerange(0, 3)
    try:
        while True:
            size, control, _, _ = receive(32, room)
            if not control:
                _exit(0)
            _, _, _, gate, order, folder = unpack(control[0][2])
            program, sys.orig_argv, sys.argv[:], variables, has_input = load(
                pread(order, int(size), 0))
            fchdir(folder)
            close(order)
            close(folder)
            if program:
                job.prepare(*program)
                # A job's collector then leaves the shared pages alone.
                gc.freeze()
            for name, value in variables:
                set_variable(name, value)
            for renew in renewals:
                renew()
            if pid := fork():
                break
            closerange(0, 3)
            close(gate)
            write(CHANNEL, b"forked")
    except BaseException:
        # A traceback, or what an exit handler prints, would go to the job's streams.
        _exit(1)
    close(CHANNEL)
    hang_up()
    try:
        write(gate, b"%d" % pid)
        if not read(gate, 16):
            _exit(126)
    except OSError:
        _exit(126)
    close(gate)
    return has_input
