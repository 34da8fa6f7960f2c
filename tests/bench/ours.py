"""Setting tpool up, and reading what its processes use."""

import re
from pathlib import Path
from typing import Any

from support import Instance

BATCH = 10_000


def start(tpool: Instance, workers: int = 2, **options: Any) -> Instance:
    tpool.start(**options)
    tpool.rpc.socket.settimeout(None)
    tpool.call("pool.set", name="default", size=workers)
    return tpool


def enqueue_many(tpool: Instance, count: int, **fields: object) -> None:
    for done in range(0, count, BATCH):
        items = range(done, min(done + BATCH, count))
        jobs = [{"argv": ["/bin/true", str(item)]} for item in items]
        tpool.call("job.submit_many", jobs=jobs, shared=fields)


def proc_number(path: str, key: str) -> int:
    """The sum of the lines for `key`, a regular expression, in a file under /proc."""
    numbers = re.findall(rf"^{key}:\s*(\d+)", Path("/proc", path).read_text(), re.MULTILINE)
    assert numbers, f"/proc/{path} has no {key}"
    return sum(map(int, numbers))


def daemon_peak_mib(tpool: Instance) -> float:
    return proc_number(f"{tpool.pid()}/status", "VmHWM") / 1024
