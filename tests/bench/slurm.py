"""Short jobs on a private Slurm cluster, and what a remote worker costs this machine."""

import os
import shutil
import time
from pathlib import Path

from support import Instance, processes, wait_until
from support.cluster import CPUS, NODES, Cluster

from . import ours
from .harness import Bench, at_least, scenario, timed_shell

WORKERS = CPUS * len(NODES)


def join_cluster(instance: Instance) -> Cluster:
    cluster = Cluster(Path(instance.env["XDG_RUNTIME_DIR"], "slurm"))
    instance.env |= cluster.env
    return cluster


def start_pool(tpool: Instance) -> None:
    join_cluster(tpool)
    ours.start(tpool)
    tpool.call("pool.create", name="far", core=0, max=WORKERS, eager=True, launcher="srun -t 60")


def by_pool(tpool: Instance, count: int, command: str = "/bin/true") -> float:
    """The time includes asking for the allocations."""
    start_pool(tpool)
    return count / timed_shell(tpool, f"seq {count} | tpctl map -p far -- {command}")


def by_sbatch(instance: Instance, count: int) -> float:
    cluster = join_cluster(instance)
    start = time.perf_counter()
    timed_shell(instance, f"for item in $(seq {count}); do "
                          'sbatch --output /dev/null --wrap "/bin/true $item"; done')
    wait_until(lambda: not cluster.allocations(), "the jobs to end", timeout=10 * count)
    seconds = time.perf_counter() - start
    assert cluster.run("squeue", "-h", "-t", "all", "-o", "%T").split() == ["COMPLETED"] * count
    return count / seconds


def cpu_microseconds(pids: list[int]) -> float:
    """Of all their threads, as the scheduler has counted it."""
    return sum(int(path.read_text().split()[0]) / 1000
               for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def report_costs(bench: Bench, count: int) -> None:
    tpool = bench.instance()
    by_pool(tpool, WORKERS, "sh -c 'sleep 1'")
    assert tpool.daemon and (tpool.pool("far")["workers"], len(tpool.workers())) == (WORKERS,) * 2
    groups = {"the daemon": [tpool.daemon.pid], "relays": tpool.workers(),
              "srun": processes.running("srun")}
    before = {name: cpu_microseconds(pids) for name, pids in groups.items()}
    timed_shell(tpool, f"seq {count} | tpctl map -p far -- /bin/true")
    for name, pids in groups.items():
        bench.report(name, [(cpu_microseconds(pids) - before[name]) / count], "µs of CPU a job")
    remote = set(processes.running("tpoold-worker")) - set(groups["relays"])
    for name, members in [("relay", groups["relays"]), ("srun", groups["srun"]),
                          ("remote worker", list(remote))]:
        total = sum(ours.proc_number(f"{pid}/smaps_rollup", "Pss") for pid in members)
        bench.report(f"a worker's {name}", [total / WORKERS], "KiB PSS")
    threads = sum(len(os.listdir(f"/proc/{pid}/task")) for pid in groups["relays"] + groups["srun"])
    bench.report("a worker's relay and srun", [threads / WORKERS], "threads")


@scenario
def slurm(bench: Bench) -> None:
    """10,000 short jobs on a private cluster of 2 nodes, against 40 with an sbatch each"""
    if os.geteuid() != 0 or not shutil.which("slurmctld", path="/usr/sbin"):
        print("  skipped: run './dev bench slurm' as root, which installs Slurm")
        return
    count = bench.scaled(10_000)
    bench.compare("jobs/s", {"tpctl map": bench.afresh(by_pool, count),
                             "sbatch": bench.afresh(by_sbatch, bench.scaled(40))},
                  {"sbatch": at_least(200)})
    bench.report("with 4 KiB of output each",
                 [bench.afresh(by_pool, count, "printf %4096s")()], "jobs/s")
    report_costs(bench, count)
