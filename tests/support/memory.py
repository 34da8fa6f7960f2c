"""Seeing and capping a daemon's memory."""

import re
import resource
from pathlib import Path

from .instance import Instance

MIB = 1 << 20


def status_bytes(tpool: Instance, name: str) -> int:
    status = Path(f"/proc/{tpool.rpc.peer_pid()}/status").read_text()
    found = re.search(rf"{name}:\s*(\d+) kB", status)
    assert found
    return int(found[1]) << 10


def cap_memory(tpool: Instance, more: int) -> None:
    """The daemon dies if it takes `more` bytes than now. ASan keeps what is freed, so no cap."""
    pid = tpool.rpc.peer_pid()
    if "libasan" not in Path(f"/proc/{pid}/maps").read_text():
        most = status_bytes(tpool, "VmData") + more
        resource.prlimit(pid, resource.RLIMIT_DATA, (most, most))
