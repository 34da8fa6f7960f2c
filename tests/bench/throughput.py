"""Many jobs through a few lanes. A slow peer gets fewer jobs, and rates are compared."""

import shutil
import subprocess

from support import Instance, program, wait_until

from . import ours
from .harness import Bench, at_least, at_most, scenario, timed, timed_shell

SYNC_MILLISECONDS = 5


def piped_rate(instance: Instance, count: int, consumer: str, item: str = "&") -> float:
    """Feeds `count` lines to a command: the numbers from 1, or `item` each time."""
    instance.sh(f"seq {count} | sed 's/.*/{item}/' >items")
    return count / timed_shell(instance, f"<items {consumer}")


def map_true(tpool: Instance, count: int) -> float:
    rate = piped_rate(tpool, count, "tpctl map -- /bin/true")
    assert tpool.pool()["finished"]["succeeded"] == count
    return rate


def tpool_true(instance: Instance, count: int) -> float:
    return map_true(ours.start(instance), count)


def bare_true(instance: Instance, count: int) -> float:
    return count / timed(instance, program("bare_loop"), 2, count, "/bin/true")


def tsp_true(instance: Instance, count: int) -> float:
    timed(instance, "tsp", "-S", 2)
    return piped_rate(instance, count, "xargs -n1 tsp -n /bin/true; tsp -w")


def pueue_true(instance: Instance, count: int) -> float:
    pueue = shutil.which("pueue")
    instance.spawn(shutil.which("pueued"), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: instance.run(pueue, "parallel", 2, code=None).returncode == 0, "pueued")
    return piped_rate(instance, count, f"xargs -n1 '{pueue}' add /bin/true; '{pueue}' wait -q")


@scenario
def short_jobs(bench: Bench) -> None:
    """20,000 /bin/true through tpctl map on 2 workers, all stored and synced"""
    count = bench.scaled(20_000)
    contestants = {
        "tpool": bench.afresh(tpool_true, count),
        "bare vfork+exec+wait": bench.afresh(bare_true, count),
        "xargs -P2": bench.afresh(piped_rate, count, "xargs -P2 -n1 /bin/true"),
        "task-spooler": bench.afresh(tsp_true, bench.scaled(2_000)),
        "GNU parallel": bench.afresh(piped_rate, bench.scaled(1_000),
                                     "parallel --will-cite -j2 /bin/true"),
    }
    if shutil.which("pueue") and shutil.which("pueued"):
        contestants["pueue"] = bench.afresh(pueue_true, bench.scaled(40))
    else:
        print("  (pueue is not on PATH)")
    bench.compare("jobs/s", contestants, {
        "bare vfork+exec+wait": at_least(0.8), "xargs -P2": at_least(1),
        "task-spooler": at_least(2.5)})


def tpool_true_on_slow_disk(instance: Instance, count: int) -> float:
    tpool = ours.start(instance, under=[program("slow_sync"), SYNC_MILLISECONDS])
    one_sync = timed(tpool, "tpctl", "submit", "--hold", "/bin/true")
    assert one_sync >= SYNC_MILLISECONDS / 1000, "the delay did not reach the daemon's syncs"
    return map_true(tpool, count)


@scenario
def slow_disk(bench: Bench) -> None:
    """20,000 /bin/true through tpctl map, with 5 ms added to every sync"""
    count = bench.scaled(20_000)
    bench.compare("jobs/s", {
        "slow syncs": bench.afresh(tpool_true_on_slow_disk, count),
        "this disk": bench.afresh(tpool_true, count),
    }, {"this disk": at_least(0.9)})


@scenario
def wide(bench: Bench) -> None:
    """10,000 jobs that sleep 10 ms, on 64 workers"""
    count = bench.scaled(10_000)

    def tpool(instance: Instance) -> float:
        return piped_rate(ours.start(instance, 64), count, "tpctl map -- /bin/sleep", "0.01")

    bench.compare("jobs/s", {
        "tpool": bench.afresh(tpool),
        "xargs -P64": bench.afresh(piped_rate, count, "xargs -P64 -n1 /bin/sleep", "0.01"),
    }, {"xargs -P64": at_least(1)})


@scenario
def big_output(bench: Bench) -> None:
    """a job that prints 2 GiB, and tpctl log of it into a pipe"""
    size = bench.scaled(2048)
    tpool = ours.start(bench.instance())
    timed_shell(tpool, f"head -c {size}M /dev/urandom >source; sync source")

    def log_peak_mib() -> float:
        timed(tpool, "/usr/bin/time", "-f%M", "-opeak", "tpctl", "log", "last")
        return int((tpool.work / "peak").read_text()) / 1024

    def store() -> float:
        timed_shell(tpool, "tpctl clean --all; sync -f .")
        return size / timed_shell(tpool, "tpctl await -q $(tpctl submit cat source)")

    def copy() -> float:
        timed_shell(tpool, "rm -f copy; sync -f .")
        return size / timed_shell(tpool, "cat source >copy; sync copy")

    def through_pipe(command: str) -> float:
        """To /dev/null, sendfile would move no byte."""
        return size / timed_shell(tpool, f"test $({command} | wc -c) = {size << 20}")

    tpool.ctl("run", "echo")
    daemon_before, client_before = ours.daemon_peak_mib(tpool), log_peak_mib()
    bench.compare("MiB/s", {"job": store, "cat, then sync": copy},
                  {"cat, then sync": at_least(0.8)})
    bench.compare("MiB/s", {
        "tpctl log": lambda: through_pipe("tpctl log last"),
        "cat": lambda: through_pipe("cat source"),
    }, {"cat": at_least(0.5)})
    bench.report("client's growth", [log_peak_mib() - client_before], "MiB", at_most(20))
    bench.report("daemon's growth", [ours.daemon_peak_mib(tpool) - daemon_before], "MiB",
                 at_most(20))
