"""The processes below this one.

A test runner adopts its orphans and runs one test at a time. So all that is below it, however it
detached, was started by that test, and nothing else on the machine is ever signalled.
"""

import contextlib
import ctypes
import os
import signal
from pathlib import Path
from typing import NamedTuple

from .waiting import wait_until

PR_SET_CHILD_SUBREAPER = 36


class Process(NamedTuple):
    pid: int
    parent: int
    ended: bool
    stopped: bool


def adopt_orphans() -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "prctl")


def look_up(pid: int) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:
            fields = stat.read().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    # A first thread that is a zombie does not mean that the others have let go of their files.
    ended = fields[0] in b"ZX" and int(fields[17]) <= 1
    return Process(pid, int(fields[1]), ended, stopped=fields[0] == b"T")


def alive(pid: int) -> bool:
    process = look_up(pid)
    return process is not None and not process.ended


def program_name(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/exe").readlink().name.removesuffix(" (deleted)")
    except OSError:
        return ""


def working_directory(pid: int) -> Path | None:
    try:
        return Path(f"/proc/{pid}/cwd").readlink()
    except OSError:
        return None


def children(pid: int) -> list[Process]:
    gone = contextlib.suppress(FileNotFoundError, ProcessLookupError)
    pids: list[bytes] = []
    with gone:
        for thread in os.listdir(f"/proc/{pid}/task"):
            with gone, open(f"/proc/{pid}/task/{thread}/children", "rb") as listed:
                pids += listed.read().split()
    return [child for child in map(look_up, map(int, pids)) if child and child.parent == pid]


def descendants() -> list[Process]:
    """Goes on until this process has no new child, as orphans move there during the walk."""
    found: dict[int, Process] = {}
    while unseen := [child for child in children(os.getpid()) if child.pid not in found]:
        for process in unseen:
            found[process.pid] = process
            unseen += children(process.pid)
    return list(found.values())


def running(name: str) -> list[int]:
    """The pids of our own living descendants that run this program."""
    return [p.pid for p in descendants() if not p.ended and program_name(p.pid) == name]


def send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


def wake(pid: int) -> None:
    """Only if it is stopped: a stray SIGCONT hangs a program whose leak check is attaching."""
    process = look_up(pid)
    if process and process.stopped:
        send(pid, signal.SIGCONT)


def end(pid: int, number: int) -> None:
    send(pid, number)
    wake(pid)
    wait_until(lambda: not alive(pid), f"process {pid} to end on signal {number}")


def kill_descendants(sparing: tuple[str, ...] = ()) -> bool:
    """One round of killing and reaping. True when it found nothing left."""
    found = descendants()
    for process in found:
        if program_name(process.pid) in sparing:
            wake(process.pid)
        elif not process.ended:
            send(process.pid, signal.SIGKILL)
        elif process.parent == os.getpid():
            with contextlib.suppress(ChildProcessError):
                os.waitpid(process.pid, os.WNOHANG)
    return not found


def end_descendants() -> None:
    """Daemons and workers get the chance to leave in order, so that their leak checks run."""
    try:
        for pid in running("tpctl"):
            end(pid, signal.SIGKILL)
        for pid in running("tpoold"):
            end(pid, signal.SIGTERM)
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: kill_descendants(sparing=("tpoold-worker",)), timeout=2)
    finally:
        wait_until(kill_descendants, "the last processes to end")
