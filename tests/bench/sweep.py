"""Every verb on inputs that nothing was tuned to, and on a tenth of each."""

import json
import time
from typing import Callable, Iterator

from support import Instance, wait_until

from . import ours
from .harness import Bench, at_most, scenario, timed_shell

Steps = Iterator[tuple[str, float]]
Tour = Callable[[Instance, int], Steps]

# Linear growth is a ratio of 1. Single runs this short need a wide margin for noise.
MOST_GROWTH = 2


def steps(tpool: Instance, **commands: str) -> Steps:
    for name, command in commands.items():
        yield name.replace("_", " "), timed_shell(tpool, command)


def await_cancelled(jobs: str) -> str:
    return f'test "$(tpctl await {jobs} 2>errors || echo $?)" = 123'


def counted(command: str, unit: str, count: int) -> str:
    """Through a pipe, since to /dev/null sendfile would move no byte."""
    return f"test $({command} | wc --{unit}) = {count}"


def queued(tpool: Instance, count: int) -> Steps:
    """queued jobs"""
    tpool.call("pool.pause", name="default")
    tpool.sh("tpctl pool create other --paused")
    tpool.sh(f"tpctl map --detach --range 1-{count} /bin/true")
    scattered = f"$(seq {count + 1} 2 {2 * count})"
    yield from steps(
        tpool, hold="tpctl hold --all", release="tpctl release --all",
        set="tpctl set --all --priority 1 --to other", list="tpctl list --all",
        list_as_JSON="tpctl list --all --json", status="tpctl status --all",
        cancel="tpctl cancel --all", await_them=await_cancelled("--all"),
        retry="tpctl retry --all", cancel_scattered_ids=f"tpctl cancel {scattered}",
        await_scattered_ids=await_cancelled(scattered), clean="tpctl clean --all")


def batches(tpool: Instance, count: int) -> Steps:
    """jobs in a batch file"""
    tpool.call("pool.pause", name="default")
    items = range(count)
    files = {
        "plain.jsonl": (json.dumps({"command": ["/bin/true", str(i)]}) for i in items),
        "chain.yaml": (f"- name: j{i}\n  command: [/bin/true]\n  key: k{i}"
                       + f"\n  after: [j{i - 1}]" * (i > 0) for i in items),
        "varied.jsonl": (json.dumps({"command": "true", "priority": i, "delay": 3600 + i,
                                     "env": {"ITEM": str(i)}}) for i in items)}
    for name, lines in files.items():
        (tpool.work / name).write_text("\n".join(lines))
    yield from steps(
        tpool, JSON_Lines="tpctl batch plain.jsonl", a_YAML_chain="tpctl batch chain.yaml",
        its_keys_again="tpctl batch chain.yaml", cancel_its_head=f"tpctl cancel {count + 1}",
        retry_its_head=f"tpctl retry {count + 1}", all_different="tpctl batch varied.jsonl")


def small_output(tpool: Instance, count: int) -> Steps:
    """jobs that print 1 KiB"""
    events = tpool.spawn("sh", "-c", "exec tpctl events >events")
    yield from steps(
        tpool, map=f"yes 1K | head -{count} | tpctl map -- head /dev/urandom -c",
        await_them="tpctl await --all", list="tpctl list --all", timeline="tpctl timeline",
        clean="tpctl clean --all")
    events.kill()


def large_output(tpool: Instance, count: int) -> Steps:
    """jobs that print 1 MiB"""
    yield from steps(
        tpool,
        map=counted(f"yes 1M | head -{count} | tpctl map -- head /dev/zero -c", "bytes",
                    count << 20),
        await_them=counted("tpctl await --all", "bytes", count << 20), clean="tpctl clean --all")


def long_log(tpool: Instance, count: int) -> Steps:
    """lines of output"""
    yield from steps(
        tpool, run=counted(f"tpctl run seq {count}", "lines", count),
        log=counted("tpctl log last", "lines", count),
        log_its_last_half=counted(f"tpctl log -n {count // 2} last", "lines", count // 2))


def long_input(tpool: Instance, count: int) -> Steps:
    """lines of input"""
    yield from steps(tpool, run=f"seq {count} | tpctl run -i wc -l")


def environment(tpool: Instance, count: int) -> Steps:
    """variables of 100 bytes, for 100 jobs"""
    tpool.env |= {f"V{i:05}": "x" * 92 for i in range(count)}
    yield from steps(
        tpool, submit="for i in $(seq 100); do tpctl submit --hold /bin/true; done",
        submit_with_one_changed="for i in $(seq 100); do I=$i tpctl submit --hold /bin/true; done",
        release_and_await="tpctl release --all; tpctl await --all",
        map="tpctl map --range 1-100 /bin/true")


def arguments(tpool: Instance, count: int) -> Steps:
    """arguments, for 100 jobs"""
    yield from steps(
        tpool, map=f"tpctl map --range 1-100 /bin/true $(seq {count})", status="tpctl status 1",
        default_list="tpctl list", list="tpctl list --all", timeline="tpctl timeline",
        complete="tpctl complete -- log ''")


def pools(tpool: Instance, count: int) -> Steps:
    """pools of 10 jobs"""
    pause = "".join(f"  p{i}: {{paused: true}}\n" for i in range(count))
    tpool.write_config(f"pools:\n{pause}")
    (tpool.work / "jobs").write_text("\n".join(
        json.dumps({"command": ["/bin/true"], "pool": f"p{i % count}"}) for i in range(10 * count)))
    yield from steps(
        tpool, reload="tpctl reload", batch="tpctl batch jobs", default_list="tpctl list",
        pool_list="tpctl pool list", metrics="tpctl metrics",
        complete_a_pool="tpctl complete -- list --pool ''",
        complete_a_job="tpctl complete -- log ''", cancel="tpctl cancel --all",
        retry="tpctl retry --all", clean="tpctl clean --all",
        map_beside_them=f"tpctl map --range 1-{count} /bin/true")


def needs(tpool: Instance, count: int) -> Steps:
    """jobs that each need another amount"""
    tpool.write_config(f"resources: {{memory: {2 * count}}}")
    (tpool.work / "jobs").write_text("\n".join(
        json.dumps({"command": ["/bin/true"], "need": f"memory={i + 1}"}) for i in range(count)))
    tpool.sh("tpctl reload; tpctl pool pause default")
    yield from steps(
        tpool, batch="tpctl batch jobs", default_list="tpctl list", list="tpctl list --all",
        run="tpctl pool resume default; tpctl await --all")


def running(tpool: Instance, count: int) -> Steps:
    """running jobs"""
    tpool.call("pool.set", name="default", size=count)
    start = time.perf_counter()
    tpool.sh(f"yes 600 | head -{count} | tpctl map --detach /bin/sleep")
    wait_until(lambda: len(tpool.call("job.list", state="running", limit=count)["jobs"]) == count,
               "the jobs to start")
    yield "start", time.perf_counter() - start
    yield from steps(
        tpool, default_list="tpctl list", suspend="tpctl suspend --all",
        resume="tpctl resume --all", signal="tpctl signal CONT --all", cancel="tpctl cancel --all")


TOURS: dict[Tour, int] = {
    queued: 100_000, batches: 100_000, small_output: 5_000, large_output: 500,
    long_log: 10_000_000, long_input: 5_000_000, environment: 1_000, arguments: 10_000,
    pools: 1_000, needs: 3_000, running: 500}


def take(bench: Bench, tour: Tour, count: int) -> dict[str, float]:
    try:
        return dict(tour(ours.start(bench.instance()), count))
    finally:
        bench.clear()


@scenario
def sweep(bench: Bench) -> None:
    """the other verbs on large inputs, and their time an item against a tenth; one round"""
    for tour, full in TOURS.items():
        count, tenth = bench.scaled(full), bench.scaled(full // 10)
        print(f" {count:,} {tour.__doc__}")
        few, many = take(bench, tour, tenth), take(bench, tour, count)
        for name, seconds in many.items():
            growth = seconds / count / (few[name] / tenth)
            bench.report(name, [growth], f"times a tenth's, in {1000 * seconds:,.0f} ms",
                         at_most(MOST_GROWTH))
