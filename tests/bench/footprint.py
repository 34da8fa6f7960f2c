"""What tpool costs while it does nothing."""

import os
import time

from . import ours
from .harness import Bench, at_most, scenario, timed_shell

SETTLE_SECONDS = 1


def context_switches(pids: list[int]) -> int:
    return sum(ours.proc_number(f"{pid}/task/{thread}/status", r"\w+_ctxt_switches")
               for pid in pids for thread in os.listdir(f"/proc/{pid}/task"))


@scenario
def idle(bench: Bench) -> None:
    """memory, and wake-ups in 10 s, after 1,000 jobs on 2 workers"""
    tpool = ours.start(bench.instance())
    timed_shell(tpool, "seq 1000 | tpctl map -- /bin/true")
    daemon, workers = tpool.pid(), tpool.workers()
    assert daemon and len(workers) == 2
    time.sleep(SETTLE_SECONDS)
    groups = {"daemon": [daemon], "workers": workers}
    before = {name: context_switches(pids) for name, pids in groups.items()}
    time.sleep(10 * bench.scale)
    for name, pids in groups.items():
        bench.report(name, [context_switches(pids) - before[name]], "wake-ups", at_most(0))
    bench.report("a worker", [ours.proc_number(f"{pid}/smaps_rollup", "Pss") for pid in workers],
                 "KiB PSS", at_most(400))
    bench.report("the daemon", [ours.proc_number(f"{daemon}/smaps_rollup", "Pss")], "KiB PSS")
