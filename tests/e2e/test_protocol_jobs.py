"""Reading, selecting and changing jobs."""

import signal
import time
from pathlib import Path

import pytest

from support import alive, from_wire, id_list, job_command, pattern, wait_until


@pytest.fixture
def mixed(tpool):
    """Jobs 1 to 6: succeeded, failed, running, running, queued and held. Returns their gate."""
    gate = tpool.gate()
    tpool.wait(tpool.enqueue(["true"], name="odd"))
    tpool.wait(tpool.enqueue(["false"]))
    tpool.enqueue(gate.command(), name="odd")
    tpool.enqueue(gate.command())
    tpool.enqueue(gate.command(), name="odd")
    assert tpool.enqueue(gate.command(), hold=True) == 6
    gate.wait_arrived(2)
    return gate


def states(tpool):
    return [job["state"] for job in tpool.call("job.list")["jobs"]]


def change(tpool, method, **params):
    return {key: id_list(ids) for key, ids in tpool.call(method, **params).items() if ids}


def test_a_finished_job_tells_how_it_went(tpool):
    before = time.time()
    job = tpool.wait(tpool.enqueue(job_command("out", "abc", "err", b"\xff", "exit", 7)))
    assert job.items() >= {
        "state": "failed", "exit_code": 7, "signal": None, "attempts": 1, "pool": "default",
        "worker": "default-worker-1", "stdout": "abc", "stderr": {"base64": "/w=="},
        "stdout_size": 3, "stderr_size": 1}.items()
    assert before - 0.01 <= job["submitted"] <= job["started"] <= job["ended"] <= time.time() + 0.01
    assert "stdout" not in tpool.call("job.await", id=job["id"])


def test_a_job_that_died_of_a_signal_names_it(tpool):
    job = tpool.wait(tpool.enqueue(job_command("raise", int(signal.SIGUSR1))))
    assert (job["state"], job["exit_code"], job["signal"]) == ("failed", None, signal.SIGUSR1)


def test_large_output_is_left_out_of_an_answer(tpool):
    job = tpool.wait(tpool.enqueue(job_command("fill-out", 32769, "fill-err", 100)))
    assert "stdout" not in job and job["stdout_size"] == 32769
    assert from_wire(job["stderr"]) == pattern(100)


def test_an_await_that_times_out_leaves_the_job_alone(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(gate.command())
    for timeout in (0, "20ms"):
        error = tpool.rpc.error("job.await", id=job, timeout=timeout)
        assert (error.code, error.kind) == (5, "timeout")
    gate.release()
    assert tpool.wait(job)["state"] == "succeeded"


def test_every_waiter_is_answered(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(gate.command())
    clients = [tpool.connect() for _ in range(20)]
    calls = [(client, client.send("job.await", id=job)) for client in clients * 3]
    gate.release()
    assert {client.result(call)["state"] for client, call in calls} == {"succeeded"}


def test_an_earlier_attempt_can_be_read(tpool):
    job = tpool.enqueue(["sh", "-c", "echo $TPOOL_ATTEMPT; exit $((2 - TPOOL_ATTEMPT))"],
                        retries=3, backoff=0)
    assert tpool.wait(job).items() >= {"attempts": 2, "exit_code": 0, "stdout": "2\n"}.items()
    assert tpool.call("job.get", id=job, attempt=1)["exit_code"] == 1
    assert tpool.call("job.output", id=job, attempt=1, stdout=0)["stdout"]["data"] == "1\n"


def test_a_forgotten_job_reads_succeeded(tpool):
    forgotten, failed = (tpool.enqueue([name], forget=True) for name in ("true", "false"))
    assert [tpool.wait(job)["state"] for job in (forgotten, failed)] == ["succeeded", "failed"]
    tpool.restart()
    assert tpool.job(forgotten).items() >= {"state": "succeeded", "forgotten": True}.items()
    assert states(tpool) == ["failed"]


def test_selections(tpool, mixed):
    for selection, expected in [
        ({"all": True}, [1, 2, 3, 4, 5, 6]),
        ({"ids": [1, [4, 99]]}, [1, 4, 5, 6]),
        ({"last": True}, [6]),
        ({"name": "odd"}, [1, 3, 5]),
        ({"pool": "default", "state": "running"}, [3, 4]),
        ({"state": ["failed", "queued", "waiting"]}, [2, 5, 6]),
        ({"name": "odd", "ids": [[2, 6]], "state": ["running", "succeeded"]}, [3]),
        ({"name": "absent"}, []),
    ]:
        assert id_list(tpool.call("job.select", **selection)["ids"]) == expected, selection
    assert tpool.rpc.error("job.select", ids=[1, 99]).kind == "unknown-job"
    for method in ("job.select", "job.cancel", "job.clean"):
        assert tpool.rpc.error(method).kind == "invalid"


def test_a_listing_goes_on_from_its_cursor(tpool):
    jobs = [{"name": "odd" if number % 2 else "even"} for number in range(700)]
    ids = tpool.call("job.submit_many", jobs=jobs, shared={"argv": ["true"], "hold": True})["ids"]
    tpool.call("job.cancel", ids=[[100, 300]])
    assert len(tpool.call("job.list")["jobs"]) <= 256
    listed, position = [], {}
    while position != {"cursor": None}:
        page = tpool.call("job.list", name="odd", limit=64, **position)
        assert len(page["jobs"]) <= 64
        listed += [job["id"] for job in page["jobs"]]
        position = {"cursor": page["cursor"]}
    assert listed == ids[1::2]


def test_the_overview_has_the_running_the_next_and_the_last(tpool, mixed):
    urgent = tpool.enqueue(["true"], priority=1)
    overview = tpool.call("job.overview", limit=1)
    assert sorted(job["id"] for job in overview["jobs"]) == [2, 3, 4, 6, urgent]
    [pool] = overview["pools"]
    assert pool.items() >= {"name": "default", "active": 2, "queued": 2, "waiting": 1}.items()


def test_watched_jobs_are_told_once_in_order_of_finishing(tpool):
    gates = [tpool.gate(), tpool.gate()]
    slow = tpool.enqueue(gates[0].command("exit", 1), watch=True)
    quick = tpool.enqueue(gates[1].command("out", "quick"))
    assert quick in id_list(tpool.call("job.watch", ids=[quick])["ids"])
    assert tpool.call("job.take", timeout=0).items() >= {"jobs": [], "watched": 2}.items()
    assert tpool.connect().call("job.take").items() >= {"jobs": [], "watched": 0}.items()

    taking = tpool.rpc.send("job.take", output=True, brief=True)
    gates[1].release()
    taken = tpool.rpc.result(taking)
    assert taken["watched"] == 1
    assert taken["jobs"] == [
        {"id": quick, "state": "succeeded", "attempts": 1, "stdout": "quick", "stdout_size": 5}]
    gates[0].release()
    [job] = tpool.call("job.take", brief=True)["jobs"]
    assert (job["id"], job["exit_code"]) == (slow, 1)
    assert tpool.call("job.take")["jobs"] == []


def test_jobs_that_ended_before_the_watch_are_taken_or_missing(tpool):
    jobs = [tpool.wait(tpool.enqueue(["true"]))["id"] for _ in range(3)]
    tpool.call("job.watch", all=True)
    assert [job["id"] for job in tpool.call("job.take", limit=1)["jobs"]] == jobs[:1]
    tpool.call("job.clean", ids=jobs[2:])
    taken = tpool.call("job.take")
    assert [job["id"] for job in taken["jobs"]] == jobs[1:2]
    assert id_list(taken["missing"]) == jobs[2:]


def test_cancel_ends_jobs_in_any_state(tpool, mixed):
    waiting = tpool.rpc.send("job.await", id=6)
    assert change(tpool, "job.cancel", all=True) == {"changed": [3, 4, 5, 6], "finished": [1, 2]}
    assert not any(map(alive, mixed.pids()))
    assert tpool.rpc.result(waiting)["reason"]
    tpool.restart(signal.SIGKILL)
    assert states(tpool) == ["succeeded", "failed"] + ["cancelled"] * 4
    assert sorted(mixed.jobs()) == [3, 4]


def test_cancel_if_queued_spares_the_running(tpool, mixed):
    assert change(tpool, "job.cancel", all=True, if_queued=True) == {
        "changed": [5, 6], "running": [3, 4], "finished": [1, 2]}
    assert all(map(alive, mixed.pids()))


def test_a_held_job_waits_for_its_release(tpool, mixed):
    assert change(tpool, "job.hold", ids=[[2, 5]]) == {
        "changed": [5], "running": [3, 4], "finished": [2]}
    tpool.restart(signal.SIGKILL)
    mixed.release()
    assert change(tpool, "job.release", ids=[6]) == {"changed": [6]}
    assert tpool.wait(6)["state"] == "succeeded"
    assert tpool.job(5).items() >= {"state": "waiting", "held": True}.items()


def test_suspend_stops_a_job_until_resume(tpool, mixed):
    def stopped():
        return sum("\nState:\tT" in Path(f"/proc/{pid}/status").read_text() for pid in mixed.pids())

    assert change(tpool, "job.suspend", ids=[3, 5]) == {"changed": [3], "pending": [5]}
    wait_until(lambda: stopped() == 1 and tpool.job(3).get("suspended"), "the job to stop")
    assert change(tpool, "job.resume", ids=[3]) == {"changed": [3]}
    wait_until(lambda: stopped() == 0 and not tpool.job(3).get("suspended"), "the job to go on")


def test_a_signal_reaches_running_jobs_only(tpool, mixed):
    assert change(tpool, "job.signal", name="odd", signal=signal.SIGUSR2) == {
        "changed": [3], "finished": [1], "pending": [5]}
    assert tpool.wait(3)["signal"] == signal.SIGUSR2
    assert tpool.job(4)["state"] == "running"


def test_set_changes_the_priority_and_the_pool(tpool, mixed):
    tpool.call("pool.create", name="other", size=1)
    assert change(tpool, "job.set", ids=[4, 5], priority=9, to="other") == {
        "changed": [5], "running": [4]}
    mixed.wait_arrived(3)
    tpool.restart(signal.SIGKILL)
    assert tpool.job(5).items() >= {"pool": "other", "priority": 9, "state": "running"}.items()


def test_clean_deletes_finished_jobs_only(tpool, mixed):
    assert change(tpool, "job.clean", all=True) == {
        "changed": [1, 2], "running": [3, 4], "pending": [5, 6]}
    assert tpool.rpc.error("job.get", id=1).kind == "unknown-job"
    assert states(tpool) == ["running", "running", "queued", "waiting"]
