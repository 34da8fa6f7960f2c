"""The daemon's own methods, and events."""

import time

import pytest
from support import alive, job_command, program, wait_until


def test_info_describes_the_daemon(instance):
    before = time.time()
    tpool = instance.start(config="resources:\n  cpu: 8\n")
    info = tpool.call("daemon.info")
    assert info.items() >= {"pid": tpool.daemon.pid, "directory": str(tpool.dir),
                            "config": str(tpool.config)}.items()
    assert before - 0.01 <= info["started"] <= time.time() + 0.01
    assert [(r["name"], r["total"], r["used"]) for r in info["resources"]] == [("cpu", 8, 0)]
    assert info["version"].encode() in tpool.run(program("tpoold"), "--version").stdout


def test_reload_names_the_file_that_it_read(tpool):
    assert tpool.call("daemon.reload") == {"config": None}
    tpool.write_config("pools:\n  new: {size: 3}\n")
    assert tpool.call("daemon.reload") == {"config": str(tpool.config)}
    assert tpool.pool("new")["core"] == 3


def test_what_the_present_state_forbids_is_a_conflict(tpool):
    error = tpool.rpc.error("pool.create", name="default", size=1)
    assert (error.code, error.kind) == (8, "conflict")


def test_shutdown_finishes_what_can_run_and_keeps_the_rest(tpool):
    gate = tpool.gate()
    runnable = [tpool.enqueue(gate.command()) for _ in range(3)]
    held = tpool.enqueue(["true"], hold=True)
    leaving = tpool.rpc.send("daemon.shutdown")
    error = tpool.rpc.error("job.submit", argv=["true"])
    assert (error.code, error.kind) == (4, "shut-down")
    assert not tpool.rpc.answered(leaving)
    gate.release()
    assert tpool.rpc.result(leaving) == {}
    assert tpool.daemon.wait() == 0 and not tpool.socket.exists()
    assert sorted(gate.jobs()) == runnable

    tpool.start()
    assert [tpool.job(job)["state"] for job in (*runnable, held)] == ["succeeded"] * 3 + ["waiting"]
    assert tpool.pool()["state"] == "running"


@pytest.mark.parametrize("is_due_before_the_wait", [False, True])
def test_shutdown_runs_a_timed_job_that_a_running_job_waits_for(tpool, is_due_before_the_wait):
    gate = tpool.gate()
    parent = tpool.enqueue(["true"], hold=True)
    timed = tpool.enqueue(["echo", "ran"], delay=0.3, after=[parent])
    tpool.submit("sh", "-c", f'"$@"; tpctl await {timed} > result', "sh", *gate.command())
    gate.wait_arrived()
    leaving = tpool.rpc.send("daemon.shutdown")
    tpool.call("job.release", ids=[parent])
    if is_due_before_the_wait:
        wait_until(lambda: tpool.job(timed)["reason"] == "the daemon is shutting down")
    gate.release()
    assert tpool.rpc.result(leaving) == {}
    assert (tpool.work / "result").read_text() == "ran\n"


def test_shutdown_now_cancels_every_unfinished_job(tpool):
    gate = tpool.gate()
    jobs = [tpool.enqueue(gate.command(), hold=held) for held in (False, False, False, True)]
    pids = gate.wait_arrived(2)
    waiting = tpool.rpc.send("job.await", id=jobs[0])
    assert tpool.call("daemon.shutdown", now=True) == {}
    assert tpool.rpc.result(waiting)["state"] == "cancelled"
    assert not any(map(alive, pids))
    assert tpool.daemon.wait() == 0
    tpool.start()
    assert {tpool.job(job)["state"] for job in jobs} == {"cancelled"}


def test_a_job_that_says_hello_lends_its_place_to_the_job_that_it_awaits(tpool):
    tpool.call("pool.set", name="default", size=1)
    outer = tpool.enqueue(["sh", "-c", 'echo $TPOOL_JOB_MARK; exec "$@"', "sh",
                           *tpool.gate().command()])
    mark = tpool.call("job.output", id=outer, stdout=0, wait=True)["stdout"]["data"].strip()
    inner = tpool.enqueue(["true"])
    assert tpool.job(inner)["state"] == "queued"
    assert tpool.call("client.hello", mark=mark) == {}
    assert tpool.wait(inner)["state"] == "succeeded"
    assert tpool.job(outer)["state"] == "running"


def test_events_follow_a_job_of_the_pool_asked_for(tpool):
    tpool.call("pool.create", name="seen", size=1)
    listener = tpool.connect()
    assert listener.call("events.subscribe", pool="seen") == {}
    tpool.wait(tpool.enqueue(["true"]))
    job = tpool.enqueue(job_command("exit", 4), pool="seen")
    events = [listener.event() for _ in range(3)]
    assert [(event["type"], event["id"], event["state"]) for event in events] == [
        ("job", job, state) for state in ("queued", "running", "failed")]
    assert events[2].items() >= {"pool": "seen", "exit_code": 4, "attempt": 1}.items()
    assert events[0]["time"] <= events[2]["time"]

    tpool.call("pool.shutdown", name="seen")
    assert listener.event().items() >= {"type": "pool", "name": "seen", "state": "shutdown"}.items()


def test_a_subscriber_that_falls_behind_is_told_what_it_missed(tpool):
    count, listener = 30_000, tpool.connect()
    listener.call("events.subscribe")
    tpool.call("job.submit_many", jobs=[{}] * count, shared={"argv": ["true"], "hold": True})
    told = missed = 0
    while told + missed < count:
        event = listener.event()
        told += event["type"] == "job"
        missed += event["count"] if event["type"] == "dropped" else 0
    assert missed > 0 and told + missed == count
    job = tpool.enqueue(["true"], hold=True)
    assert listener.event()["id"] == job
