"""One job at a time."""

import time

from support import Instance, from_wire, program

from . import ours
from .harness import Bench, at_least, at_most, percentile_99, scenario, timed, timed_shell


def loop_ms(instance: Instance, count: int, command: str, then: str = ":") -> float:
    loop = f"i=0; while [ $i -lt {count} ]; do {command}; i=$((i + 1)); done; {then}"
    return 1000 * timed_shell(instance, loop) / count


def tpool_loop(instance: Instance, count: int, command: str, then: str = ":") -> float:
    return loop_ms(ours.start(instance), count, command, then)


def tsp_loop(instance: Instance, count: int, command: str, then: str = ":") -> float:
    timed(instance, "tsp", "-S", 2)
    return loop_ms(instance, count, command, then)


def library_loop(instance: Instance, count: int) -> float:
    return 1000 * timed(ours.start(instance), program("round_trips"), count) / count


@scenario
def submit_loop(bench: Bench) -> None:
    """a shell loop of 1,000 submits, then one wait"""
    count = bench.scaled(1_000)
    bench.compare("ms a job", {
        "tpctl submit": bench.afresh(tpool_loop, count, "tpctl submit /bin/true",
                                     "tpctl await -q --all"),
        "tsp -n": bench.afresh(tsp_loop, count, "tsp -n /bin/true", "tsp -w"),
    }, {"tsp -n": at_most(1)})


@scenario
def run(bench: Bench) -> None:
    """tpctl run -- /bin/true, 1,000 times"""
    count = bench.scaled(1_000)
    bench.compare("ms a job", {
        "tpctl run": bench.afresh(tpool_loop, count, "tpctl run -- /bin/true"),
        "tsp -nf": bench.afresh(tsp_loop, count, "tsp -nf /bin/true"),
    }, {"tsp -nf": at_most(1)})


@scenario
def library(bench: Bench) -> None:
    """submit and await of /bin/true through libtpool, 1,000 times"""
    count = bench.scaled(1_000)
    bench.compare("ms a job", {
        "libtpool": bench.afresh(library_loop, count),
        "tsp -nf": bench.afresh(tsp_loop, count, "tsp -nf /bin/true"),
    }, {"tsp -nf": at_most(0.6)})


@scenario
def timers(bench: Bench) -> None:
    """how late 1,000 timed jobs read the clock, with 100,000 more timers pending"""
    tpool = ours.start(bench.instance())
    ours.enqueue_many(tpool, bench.scaled(100_000), delay="1d")
    first = int(time.time()) + 2
    due = [round(first + 0.0101 * i, 4) for i in range(bench.scaled(1_000))]
    ids = tpool.call("job.submit_many", jobs=[{"at": at} for at in due],
                     shared={"argv": ["/bin/date", "+%s.%N"]})["ids"]
    tpool.wait(ids[-1])
    late = [1000 * (float(from_wire(tpool.wait(job)["stdout"])) - at) for job, at in zip(ids, due)]
    bench.report("lateness", late, "ms")
    bench.report("99th percentile", [percentile_99(late)], "ms", at_most(5))
    bench.report("earliest", [min(late)], "ms", at_least(0))
