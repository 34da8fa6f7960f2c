"""Which jobs start, which queue, and how many workers there are."""

import os
import resource
import signal
import time
from pathlib import Path

import pytest
from support import alive, job_command, wait_until
from support.pools import Pool, config_text, every_way, flags


@every_way
def test_core_then_queue_then_max_then_refusal(tpool, way):
    pool = Pool(tpool, way, core=1, max=2, queue=2)
    assert pool["workers"] == 0
    first, second, third = pool.fill(3)
    pool.expect(running=[first], queued=[second, third])
    fourth = pool.held()
    pool.expect(running=[first, fourth], queued=[second, third])
    assert pool.refusal() == "full"
    pool.finish(first)
    pool.expect(running=[fourth, second], queued=[third])
    [shown] = tpool.ctl_json("pool", "show", "p", "--json")
    counters = dict(workers=2, active=2, queued=1, largest=2, completed=1, rejected=1)
    assert {name: shown[name] for name in counters} == counters


def test_below_core_a_job_gets_a_new_worker_though_one_is_idle(tpool):
    pool = Pool(tpool, size=2)
    workers = [tpool.wait(pool.enqueue(["true"]))["worker"] for _ in range(3)]
    assert workers[:2] == ["p-worker-1", "p-worker-2"] and workers[2] in workers[:2]
    assert pool["largest"] == 2


def test_with_core_0_one_worker_serves_the_queue(tpool):
    pool = Pool(tpool, core=0, max=3, queue=5)
    first, *rest = pool.fill(3)
    pool.expect(running=[first], queued=rest)


@every_way
def test_eager_grows_before_it_queues_but_uses_an_idle_worker(tpool, way):
    pool = Pool(tpool, way, core=1, max=2, eager=True)
    pool.finish(pool.held())
    first = pool.held()
    assert pool["workers"] == 1
    second, third = pool.fill(2)
    pool.expect(running=[first, second], queued=[third])


def test_a_max_that_an_unbounded_queue_never_reaches_is_pointed_out(tpool):
    assert b"unbounded" in tpool.ctl("pool", "create", "p", "--core=1", "--max=3").stderr
    pool = Pool(tpool, "existing")
    first, *rest = pool.fill(4)
    pool.expect(running=[first], queued=rest)
    tpool.write_config(config_text(q=dict(core=1, max=3)))
    checked = tpool.run(tpool.daemon.args[0], "--check")
    assert b"unbounded" in checked.stdout + checked.stderr


@every_way
@pytest.mark.parametrize("core_timeout, left", [({}, 1), ({"core_timeout": True}, 0)])
def test_idle_workers_leave_after_keep_alive(tpool, way, core_timeout, left):
    pool = Pool(tpool, way, core=1, max=3, queue=0, keep_alive="200ms", **core_timeout)
    jobs = pool.fill(3)
    pool.expect(running=jobs)
    pids, busy_until = pool.worker_pids(), time.monotonic()
    pool.finish(*jobs)
    pool.wait_for("workers", left)
    assert time.monotonic() - busy_until >= 0.2
    wait_until(lambda: sum(map(alive, pids)) == left)
    tpool.wait(tpool.enqueue(["true"], delay="300ms"))
    assert (pool["workers"], pool["largest"]) == (left, 3)


@pytest.mark.parametrize("busy", [False, True])
def test_a_worker_that_dies_is_replaced(tpool, busy):
    pool = Pool(tpool, size=1)
    first = pool.held()
    pool.expect(running=[first])
    queued = pool.fill(1) if busy else pool.finish(first) or []
    [pid] = pool.worker_pids()
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: pool.worker_pids() not in ([], [pid]), "a new worker")
    pool.expect(running=queued)
    assert tpool.wait(first)["state"] == ("lost" if busy else "succeeded")


def test_where_no_worker_can_be_started_the_existing_ones_finish_the_queue(tpool):
    pool = Pool(tpool, size=3)
    first = pool.held()
    pool.expect(running=[first])
    limits = resource.prlimit(tpool.daemon.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(tpool.daemon.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    rest = pool.fill(3)
    pool.expect(queued=rest)
    pool.finish(first, *rest)
    pool.expect(succeeded=rest)
    assert pool["largest"] == 1
    resource.prlimit(tpool.daemon.pid, resource.RLIMIT_NOFILE, limits)
    pool.expect(running=pool.fill(3))


@every_way
@pytest.mark.parametrize("kind", ["fixed", "scheduled"])
def test_a_pool_of_one_size(tpool, way, kind):
    pool = Pool(tpool, way, type=kind, size=2)
    jobs = pool.fill(4)
    pool.expect(running=jobs[:2], queued=jobs[2:])
    assert (pool["core"], pool["max"], pool["queue"]) == (2, 2, "unbounded")


@every_way
def test_a_single_pool_keeps_the_order_of_submission(tpool, way):
    pool, trace = Pool(tpool, way, type="single"), tpool.trace()
    first = pool.held()
    jobs = [pool.enqueue(trace.command()) for _ in range(20)]
    assert b"single" in tpool.ctl("submit", "-pp", "--priority=1", "true", code=125).stderr
    assert b"locked" in tpool.ctl("pool", "set", "p", "--queue=5", code=125).stderr
    pool.finish(first)
    tpool.wait(jobs[-1])
    assert trace.jobs() == jobs and pool["largest"] == 1


@every_way
def test_a_cached_pool_grows_at_need_and_reuses_workers(tpool, way):
    pool = Pool(tpool, way, type="cached")
    assert [pool[name] for name in ("core", "max", "keep_alive", "queue")] == [0, 1024, 60, 0]
    for _ in range(2):
        jobs = pool.fill(4)
        pool.expect(running=jobs)
        pool.finish(*jobs)
    assert pool["largest"] == 4


def test_keep_alive_0_gives_each_job_its_own_worker(tpool):
    pool = Pool(tpool, type="cached", keep_alive=0)
    parents = {tpool.wait(pool.enqueue(["sh", "-c", "echo $PPID"]))["stdout"] for _ in range(3)}
    assert len(parents) == 3 and pool["workers"] == 0


def test_the_worker_is_free_before_the_result_is_told(tpool):
    pool = Pool(tpool, size=1, queue=0)
    for _ in range(100):
        assert tpool.wait(pool.enqueue(["true"]))["state"] == "succeeded"


@every_way
def test_a_paused_pool_is_loaded_and_then_runs_by_priority(tpool, way):
    pool, trace = Pool(tpool, way, size=1, paused=True), tpool.trace()
    low, first, high, second = [tpool.submit("-pp", f"--priority={priority}", *trace.command())
                                for priority in (-1, 0, 5, 0)]
    assert pool["queued"] == 4 and "paused" in tpool.job(high)["reason"]
    tpool.ctl("pool", "resume", "p")
    tpool.wait(low)
    assert trace.jobs() == [high, first, second, low]


def test_pause_lets_the_running_job_finish(tpool):
    pool = Pool(tpool, size=1)
    first, second = pool.fill(2)
    pool.expect(running=[first])
    tpool.ctl("pool", "pause", "p")
    pool.finish(first)
    pool.expect(succeeded=[first], queued=[second])


@every_way
def test_the_prestart_setting(tpool, way):
    pool = Pool(tpool, way, core=2, max=4, queue=1, prestart=True)
    assert (pool["workers"], pool["active"]) == (2, 0)


def test_prestart_one_and_all(tpool):
    pool = Pool(tpool, core=3, max=4, queue=1)
    tpool.ctl("pool", "prestart", "p", "--one")
    assert pool["workers"] == 1
    assert [pool.call("prestart")["started"] for _ in range(2)] == [2, 0]
    assert all(map(alive, pool.worker_pids()))


@every_way
def test_workers_have_names_and_jobs_the_pools_defaults(tpool, way):
    pool = Pool(tpool, way, size=1, nice=19, env=["A=b"] if way == "protocol" else "A=b")
    job = tpool.wait(pool.enqueue(["sh", "-c", "echo $TPOOL_WORKER $A $(nice)"]))
    assert job["stdout"] == "p-worker-1 b 19\n"
    assert b"p-worker-1" in Path(f"/proc/{pool.worker_pids()[0]}/cmdline").read_bytes()


def test_a_job_overrides_its_pools_defaults(tpool):
    pool = Pool(tpool, size=2, retries=1, backoff=0, timeout="100ms")
    assert tpool.wait(pool.enqueue(["false"], timeout=0))["attempts"] == 2
    job = tpool.wait(pool.held(retries=0))
    assert (job["state"], job["attempts"]) == ("timed-out", 1)


def test_raising_core_starts_queued_jobs_and_raising_max_does_not(tpool):
    pool = Pool(tpool, core=1, max=1, queue=9)
    jobs = pool.fill(3)
    tpool.ctl("pool", "set", "p", "--max=5")
    pool.expect(running=jobs[:1], queued=jobs[1:])
    tpool.ctl("pool", "set", "p", "--core=5")
    pool.expect(running=jobs)
    assert pool["workers"] == 3


def test_workers_above_a_lowered_max_leave_after_their_job(tpool):
    pool = Pool(tpool, size=3)
    jobs = pool.fill(4)
    pool.call("set", core=1, max=1)
    pool.expect(running=jobs[:3], queued=jobs[3:])
    pool.finish(*jobs[:2])
    pool.expect(succeeded=jobs[:2], running=jobs[2:3], queued=jobs[3:])
    assert pool["workers"] == 1


@every_way
def test_a_locked_pool_refuses_changes(tpool, way):
    pool = Pool(tpool, way, size=1, locked=True)
    assert "locked" in tpool.rpc.error("pool.set", name="p", size=2).message
    assert pool["max"] == 1 and tpool.wait(pool.enqueue(job_command()))["exit_code"] == 0


@pytest.mark.parametrize("settings, cause", [
    (dict(core=-1), "core"),
    (dict(keep_alive=-1), "keep"),
    (dict(max=0), "max"),
    (dict(core=3, max=2), "below core"),
    (dict(core_timeout=True, keep_alive=0), "core-timeout"),
    (dict(queue=0, on_full="discard-oldest"), "discard-oldest"),
    (dict(on_full="overflow:p"), "overflow"),
])
def test_invalid_settings_change_nothing(tpool, settings, cause):
    assert cause in tpool.rpc.error("pool.create", name="p", **settings).message
    pool = Pool(tpool, size=1)
    before = pool.call("get")
    assert cause in tpool.rpc.error("pool.set", name="p", nice=5, **settings).message
    assert cause.encode() in tpool.ctl("pool", "set", "p", *flags(settings), code=125).stderr
    tpool.write_config(config_text(p=settings))
    assert cause in tpool.rpc.error("daemon.reload").message
    assert pool.call("get") == before
