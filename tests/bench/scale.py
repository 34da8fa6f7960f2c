"""A million jobs, and long chains of them."""

import functools
import os
import pty
import signal
import statistics
import subprocess
import time
from typing import Callable

from support import Instance

from . import ours
from .harness import Bench, at_least, at_most, percentile_99, scenario, timed, timed_shell

MILLION = 1_000_000
CALLS_A_ROUND = 50


def disk_bytes(tpool: Instance) -> int:
    return sum(path.stat().st_blocks * 512 for path in tpool.dir.rglob("*"))


def with_paused_pool(instance: Instance) -> Instance:
    ours.start(instance).call("pool.create", name="parked", paused=True)
    return instance


def stocked(instance: Instance, count: int) -> Instance:
    """`count` finished jobs, cancelled because running them would take minutes; as many queued."""
    tpool = with_paused_pool(instance)
    ours.enqueue_many(tpool, count, pool="parked")
    tpool.call("job.cancel", all=True)
    ours.enqueue_many(tpool, count, pool="parked")
    return tpool


@scenario
def bulk_submit(bench: Bench) -> None:
    """1,000,000 jobs into a paused pool with tpctl map --detach"""
    count = bench.scaled(MILLION)
    rates, memory, disk = [], [], []
    for _ in range(bench.rounds):
        tpool = with_paused_pool(bench.instance())
        empty = disk_bytes(tpool)
        tpool.sh(f"seq {count} >items")
        rates.append(count / timed_shell(tpool, "tpctl map --detach -p parked /bin/true <items"))
        assert tpool.pool("parked")["queued"] == count
        memory.append(ours.daemon_peak_mib(tpool))
        disk.append((disk_bytes(tpool) - empty) / count)
        bench.clear()
    bench.report("rate", rates, "jobs/s", at_least(100_000))
    bench.report("daemon's peak", memory, "MiB", at_most(100))
    bench.report("on disk", disk, "bytes a job", at_most(300))


def time_submit(tpool: Instance, job: int) -> float:
    seconds = timed(tpool, "tpctl", "submit", "-p", "parked", "/bin/true")
    tpool.call("job.cancel", last=True)
    tpool.call("job.clean", last=True)
    return seconds


def time_status(tpool: Instance, job: int) -> float:
    return timed(tpool, "tpctl", "status", job)


def time_cancel(tpool: Instance, job: int) -> float:
    victim = tpool.enqueue(["/bin/true"], pool="parked")
    seconds = timed(tpool, "tpctl", "cancel", victim)
    tpool.call("job.clean", ids=[victim])
    return seconds


def time_list(tpool: Instance, job: int) -> float:
    return timed(tpool, "tpctl", "list")


def time_top(tpool: Instance, job: int) -> float:
    """Until its first screen shows the pool."""
    screen, terminal = pty.openpty()
    start = time.perf_counter()
    top = tpool.spawn_ctl("top", stdin=terminal, stdout=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while b"parked" not in shown:
        shown += os.read(screen, 1 << 16)
    seconds = time.perf_counter() - start
    top.kill()
    tpool.finish(top, -signal.SIGKILL)
    os.close(screen)
    return seconds


def median_ms(verb: Callable[[Instance, int], float], tpool: Instance, count: int) -> float:
    jobs = (1 + i * (2 * count - 1) // CALLS_A_ROUND for i in range(CALLS_A_ROUND))
    return 1000 * statistics.median(verb(tpool, job) for job in jobs)


@scenario
def flat_cost(bench: Bench) -> None:
    """each verb with 1,000,000 jobs queued and 1,000,000 finished, and with 100 of each"""
    count = bench.scaled(MILLION)
    many, few = stocked(bench.instance(), count), stocked(bench.instance(), 100)
    verbs = {"submit": time_submit, "status": time_status, "cancel": time_cancel,
             "list": time_list, "top": time_top}
    for name, verb in verbs.items():
        if few.ctl(name, "--help", code=None).returncode != 0:
            print(f"  (tpctl has no verb {name})")
            continue
        bench.compare("ms", {
            name: functools.partial(median_ms, verb, many, count),
            "the same with 100": functools.partial(median_ms, verb, few, 100),
        }, {"the same with 100": at_most(1.2)})


@scenario
def restart(bench: Bench) -> None:
    """from start to first answer with 1,000,000 jobs queued and 1,000,000 finished"""
    count = bench.scaled(MILLION)
    tpool = stocked(bench.instance(), count)

    def seconds_after(number: int) -> float:
        tpool.stop(number)
        start = time.perf_counter()
        assert tpool.start().pool("parked")["queued"] == count
        return time.perf_counter() - start

    for number in (signal.SIGKILL, signal.SIGTERM):
        bench.report(f"after {number.name}", [seconds_after(number) for _ in range(bench.rounds)],
                     "s", at_most(1))


@scenario
def busy_status(bench: Bench) -> None:
    """tpctl status while another client lists, then cleans, 1,000,000 jobs"""
    count = bench.scaled(MILLION)
    tpool = stocked(bench.instance(), count)
    for verb in ("list", "clean"):
        other = tpool.spawn_ctl(verb, "--state", "cancelled", stdout=subprocess.DEVNULL)
        times = [1000 * time_status(tpool, count + 1)]
        while other.poll() is None:
            times.append(1000 * time_status(tpool, count + 1))
        tpool.finish(other)
        bench.report(f"during {verb}, {len(times):,} calls", times, "ms")
        bench.report("99th percentile", [percentile_99(times)], "ms", at_most(10))


Graph = list[dict[str, object]]


def chain(count: int) -> Graph:
    return [{"name": f"j{i}", "after": [f"j{i - 1}"] if i else []} for i in range(count)]


def fan_in(count: int) -> Graph:
    names = [f"j{i}" for i in range(count)]
    sources: Graph = [{"name": name} for name in names]
    return sources + [{"after": names}]


def graph_ms(instance: Instance, jobs: Graph) -> float:
    tpool = ours.start(instance)
    start = time.perf_counter()
    ids = tpool.call("job.submit_many", jobs=jobs, shared={"argv": ["/bin/true"]})["ids"]
    assert tpool.wait(ids[-1])["state"] == "succeeded"
    return 1000 * (time.perf_counter() - start) / len(jobs)


@scenario
def dependencies(bench: Bench) -> None:
    """a chain of 10,000 jobs and a fan-in of 100,000, against a tenth of each"""
    for name, shape, count in (("chain", chain, 10_000), ("fan-in", fan_in, 100_000)):
        # Linear growth is a ratio of 1, and a tenth more is left for noise.
        bench.compare("ms a job", {
            name: bench.afresh(graph_ms, shape(bench.scaled(count))),
            "a tenth": bench.afresh(graph_ms, shape(bench.scaled(count // 10))),
        }, {"a tenth": at_most(1.1)})
