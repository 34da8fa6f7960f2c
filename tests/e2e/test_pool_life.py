"""Shutting pools down, keeping them across restarts, and pools that are tied to a client."""

import contextlib
import os
import shutil
import signal
import sqlite3
import time

import pytest
from support import alive, processes, wait_until
from support.pools import Pool, every_way
from support.terminal import Terminal


def pool_names(tpool):
    return {pool["name"] for pool in tpool.call("pool.list")["pools"]}


@every_way
def test_shutdown_runs_queued_and_delayed_jobs_and_ends_periodic_ones(tpool, way):
    pool = Pool(tpool, way, size=1)
    jobs = pool.fill(2)
    periodic = pool.enqueue(["true"], every="1h", delay="1h")
    delayed = pool.enqueue(["true"], delay="300ms")
    tpool.ctl("pool", "shutdown", "p")
    assert pool["state"] == "shutdown" and tpool.wait(periodic)["state"] == "cancelled"
    tpool.ctl("pool", "await", "p", "--timeout=10ms", code=75)
    pids = pool.worker_pids()
    pool.finish(*jobs)
    tpool.ctl("pool", "await", "p")
    pool.expect(succeeded=[*jobs, delayed])
    assert (pool["state"], pool["workers"]) == ("terminated", 0)
    wait_until(lambda: not any(map(alive, pids)))


@pytest.mark.parametrize("policy", ["abort", "discard", "discard-oldest", "caller-runs", "block",
                                    "overflow:default"])
def test_a_shut_down_pool_refuses_under_every_policy(tpool, policy):
    pool = Pool(tpool, size=1, queue=1, on_full=policy)
    running, queued = pool.fill(2)
    pool.call("shutdown")
    assert pool.refusal() == "shut-down"
    tpool.ctl("submit", "-pp", "true", code=125)
    pool.expect(running=[running], queued=[queued])


def test_shutdown_now_names_the_unstarted_for_retry(tpool):
    pool = Pool(tpool, size=1)
    running, queued = pool.fill(2)
    delayed = pool.held(delay="1h")
    pool.expect(running=[running])
    printed = tpool.ctl("pool", "shutdown", "--now", "p").stdout.split()
    assert list(map(int, printed)) == [queued, delayed]
    pool.call("await")
    pool.expect(cancelled=[running, queued, delayed])
    assert not alive(pool.gates[running].pids()[0])
    pool.gates[queued].release()
    again = tpool.wait(int(tpool.ctl("retry", "--to", "default", queued).stdout))
    assert (again["state"], again["pool"]) == ("succeeded", "default")


@pytest.mark.parametrize("now, middle", [(False, "shutdown"), (True, "stop")])
def test_states_go_one_way(tpool, now, middle):
    pool, events = Pool(tpool, size=1, on_terminated="true"), tpool.connect()
    job = pool.held()
    events.call("events.subscribe", pool="p")
    pool.call("shutdown", now=now)
    pool.finish(job)
    states = []
    while "terminated" not in states:
        event = events.event()
        states += [event["state"]] * (event["type"] == "pool")
    assert states == [middle, "tidying", "terminated"]
    for verb in "resume", "shutdown":
        tpool.ctl("pool", verb, "p", code=None)
        assert pool["state"] == "terminated"


@every_way
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_state_is_kept_across_restarts(tpool, way, number):
    pool = Pool(tpool, way, size=1)
    jobs = pool.fill(2)
    pool.expect(running=jobs[:1])
    pool.call("shutdown")
    tpool.restart(number)
    assert pool["state"] == "shutdown" and pool.refusal() == "shut-down"
    pool.finish(*jobs)
    pool.call("await")
    pool.expect(succeeded=jobs)
    tpool.restart(number)
    assert pool["state"] == "terminated"


def test_a_terminated_pool_is_removed_and_made_anew(tpool):
    pool = Pool(tpool, size=1)
    job = pool.held()
    tpool.ctl("pool", "remove", "p", code=125)
    tpool.ctl("pool", "create", "p", "--size=2", code=125)
    pool.call("shutdown")
    pool.finish(job)
    pool.call("await")
    tpool.ctl("pool", "remove", "p")
    assert pool.refusal() == "unknown-pool"
    pool = Pool(tpool, "tpctl", size=2)
    assert (pool["state"], pool["completed"]) == ("running", 0)
    assert tpool.wait(pool.enqueue(["true"]))["state"] == "succeeded"


def test_a_pool_made_with_tpctl_survives_a_crash(tpool):
    pool = Pool(tpool, "tpctl", core=1, max=2, queue=7, on_full="block")
    tpool.ctl("pool", "set", "p", "--max=3")
    tpool.ctl("pool", "pause", "p")
    job = pool.held()
    tpool.restart(signal.SIGKILL)
    kept = dict(core=1, max=3, queue=7, on_full="block", paused=True, origin="client")
    assert {name: pool[name] for name in kept} == kept
    pool.expect(queued=[job])


def test_the_pool_of_map_goes_with_it_and_retry_brings_it_back(tpool):
    tpool.ctl("map", "-j1", "test", "-e", input="mended\n", code=1)
    wait_until(lambda: pool_names(tpool) == {"default"}, "the tied pool to go")
    [failed] = tpool.call("job.list")["jobs"]
    (tpool.work / "mended").touch()
    again = tpool.wait(int(tpool.ctl("retry", failed["id"]).stdout))
    assert (again["state"], again["pool"]) == ("succeeded", failed["pool"])


def test_a_tied_pool_gives_its_creator_a_minute_to_come_back(tpool):
    for name in "kept", "left":
        tpool.call("pool.create", name=name, size=1, tie=name)
    kept, left = Pool(tpool, "existing", "kept"), Pool(tpool, "existing", "left")
    jobs = left.fill(2)
    gone_at = time.monotonic()
    tpool.restart(signal.SIGKILL)
    assert tpool.rpc.error("pool.create", name="kept", size=1, tie="other").kind == "conflict"
    kept.call("create", size=1, tie="kept")
    wait_until(lambda: left["state"] == "shutdown", "the pool to shut down", timeout=120)
    assert time.monotonic() - gone_at >= 60
    left.finish(*jobs)
    left.expect(succeeded=jobs)
    wait_until(lambda: pool_names(tpool) == {"default", "kept"})
    assert kept["state"] == "running"


def test_a_power_cut_during_shutdown_now_lets_no_job_be_retried(tpool):
    pool = Pool(tpool, size=1)
    job = pool.held(retries=1, backoff=0)
    gate = pool.gates[job]
    process, = gate.wait_arrived()
    worker, = pool.worker_pids()
    os.kill(worker, signal.SIGSTOP)
    pool.call("shutdown", now=True)
    tpool.kill()
    for pid in (worker, process):
        processes.end(pid, signal.SIGKILL)
    # That a job began is not synced to its worker's journal.
    shutil.rmtree(tpool.dir / "workers")
    with contextlib.closing(sqlite3.connect(tpool.dir / "store.db")) as store, store:
        store.execute("UPDATE instance SET boot_id = 'an earlier one'")
    gate.release()
    tpool.start()
    assert tpool.wait(job)["state"] == "lost"
    assert pool.call("await")["state"] == "terminated" and gate.jobs() == [job]


def test_the_refusal_of_a_shut_down_default_pool_names_the_way_out(tpool):
    tpool.ctl("pool", "shutdown", "default")
    tpool.ctl("pool", "await", "default")
    assert b"'tpctl pool remove'" in tpool.ctl("run", "true", code=125).stderr
    tpool.ctl("pool", "remove", "default")
    tpool.ctl("run", "true")


def test_resume_says_that_it_does_not_undo_a_shutdown(tpool):
    pool = Pool(tpool, paused=True)
    assert not tpool.ctl("pool", "resume", "p").stderr
    pool.call("shutdown")
    assert b"stays shut down" in tpool.ctl("pool", "resume", "p").stderr


def test_a_shutdown_that_takes_long_tells_a_terminal_why(tpool):
    pool = Pool(tpool)
    job = pool.held()
    with Terminal() as terminal:
        leaving = tpool.spawn_ctl("shutdown", stderr=terminal.fd)
        terminal.read_until(b"shutdown --now")
        pool.gates[job].release()
        tpool.finish(leaving)


def test_a_job_cannot_wait_for_its_own_pool_to_terminate(tpool):
    Pool(tpool)
    done = tpool.ctl("run", "-pp", "-c", "tpctl pool shutdown p; tpctl pool await p", code=125)
    assert b"cannot wait for its own pool" in done.stderr
