"""What happens to a job for which there is no room."""

import pytest
from support import job_command, wait_until
from support.pools import Pool, every_way


def full_pool(tpool, way="protocol", **settings):
    pool = Pool(tpool, way, size=1, queue=1, **settings)
    running, queued = pool.fill(2)
    pool.expect(running=[running], queued=[queued])
    return pool, running, queued


@every_way
def test_abort(tpool, way):
    pool, running, queued = full_pool(tpool, way, on_full="abort")
    refused = tpool.ctl("submit", "-pp", "true", code=75)
    assert refused.stdout == b"" and b"full" in refused.stderr
    assert [job["id"] for job in tpool.call("job.list")["jobs"]] == [running, queued]


@every_way
def test_discard_gives_an_id_and_wakes_its_waiter(tpool, way):
    pool, _, queued = full_pool(tpool, way, on_full="discard")
    submit = tpool.ctl("submit", "-pp", "true")
    assert b"discarded" in submit.stderr
    assert b"discarded" in tpool.ctl("await", int(submit.stdout), code=123).stderr
    pool.expect(queued=[queued])
    assert pool["rejected"] == 1


@every_way
def test_discard_oldest_drops_the_oldest_of_the_lowest_priority(tpool, way):
    pool = Pool(tpool, way, size=1, queue=3, on_full="discard-oldest")
    running, urgent, old, young = [pool.held(priority=priority) for priority in (0, 9, 0, 0)]
    waiter = tpool.rpc.send("job.await", id=old)
    new = pool.held()
    assert tpool.rpc.result(waiter)["reason"]
    pool.expect(running=[running], queued=[urgent, young, new], discarded=[old])


@every_way
def test_caller_runs_outside_the_counts_and_holds_up_its_caller(tpool, way):
    pool, running, queued = full_pool(tpool, way, on_full="caller-runs")
    gate, caller = tpool.gate(), tpool.connect()
    reply = caller.call("job.submit", argv=gate.command(), pool="p")
    following = caller.send("job.submit", argv=["true"])
    gate.wait_arrived()
    assert reply["caller_runs"] and not caller.answered(following)
    gate.release()
    caller.result(following)
    pool.expect(running=[running], queued=[queued], succeeded=[reply["id"]])
    assert [pool[name] for name in ("workers", "active", "largest", "completed")] == [1, 1, 1, 0]


def test_submit_returns_when_a_caller_runs_job_has_ended(tpool):
    full_pool(tpool, on_full="caller-runs")
    gate = tpool.gate()
    submit = tpool.spawn_ctl("submit", "-pp", *gate.command())
    gate.wait_arrived()
    assert submit.poll() is None
    gate.release()
    assert tpool.job(int(tpool.finish(submit).stdout))["state"] == "succeeded"


def test_a_caller_runs_job_still_waits_for_its_resource(instance):
    tpool = instance.start(config="resources: {licence: 1}")
    pool = Pool(tpool, size=1, queue=0, on_full="caller-runs")
    holder, trace = pool.held(need="licence"), tpool.trace()
    job = tpool.connect().call("job.submit", argv=trace.command(), pool="p", need="licence")["id"]
    assert "licence" in tpool.job(job)["reason"] and not trace.jobs()
    pool.finish(holder)
    assert tpool.wait(job)["state"] == "succeeded"


@every_way
def test_block_answers_in_order_as_room_comes(tpool, way):
    pool, running, queued = full_pool(tpool, way, on_full="block")
    first, second = tpool.connect(), tpool.connect()
    calls = []
    for connection in first, second:
        calls.append(connection.send("job.submit", argv=["true"], pool="p"))
        assert not connection.answered(calls[-1])
    pool.finish(running)
    assert first.result(calls[0])["state"] == "queued" and not second.answered(calls[1])
    pool.finish(queued)
    assert tpool.wait(second.result(calls[1])["id"])["state"] == "succeeded"


def test_shutdown_refuses_a_blocked_submit(tpool):
    pool, _, _ = full_pool(tpool, on_full="block")
    blocked = tpool.spawn_ctl("submit", "-pp", "true")
    pool.wait_for("rejected", 1)
    pool.call("shutdown")
    assert tpool.finish(blocked, code=125).stdout == b""


@every_way
def test_overflow(tpool, way):
    full_pool(tpool, way, on_full="overflow:default")
    job = tpool.wait(tpool.submit("-pp", "-c", "echo $TPOOL_POOL"))
    assert (job["pool"], job["stdout"]) == ("default", "default\n")


def test_overflow_meets_the_next_pools_policy_and_never_a_cycle(tpool):
    last = Pool(tpool, name="last", size=1, queue=0)
    Pool(tpool, name="middle", size=1, queue=0, on_full="overflow:last")
    pool = Pool(tpool, size=1, queue=0, on_full="overflow:middle")
    assert [tpool.job(job)["pool"] for job in pool.fill(3)] == ["p", "middle", "last"]
    assert pool.refusal() == "full"
    assert tpool.rpc.error("pool.set", name="last", on_full="overflow:p").kind == "invalid"
    assert last["on_full"] == "abort"


def test_cancelling_a_queued_job_frees_its_place(tpool):
    pool, _, queued = full_pool(tpool)
    tpool.ctl("cancel", queued)
    pool.expect(queued=[pool.held()], cancelled=[queued])


def test_waiting_jobs_take_no_place_and_enter_a_full_queue(tpool):
    pool = Pool(tpool, size=1, queue=1)
    blocker = Pool(tpool, "existing", "default")
    before = blocker.held()
    early = pool.held(after=[before])
    running, queued = pool.fill(2)
    late = pool.held(delay="50ms")
    blocker.finish(before)
    pool.wait_for("queued", 3)
    pool.expect(running=[running], queued=[queued, early, late])


def test_a_batch_that_does_not_fit_leaves_no_job(tpool):
    Pool(tpool, size=1, queue=1)
    gate = tpool.gate()
    job = {"argv": gate.command(), "pool": "p"}
    assert tpool.rpc.error("job.submit_many", jobs=[job] * 3).kind == "full"
    assert tpool.call("job.list")["jobs"] == []
    ids = tpool.call("job.submit_many", jobs=[job] * 2)["ids"]
    gate.release()
    tpool.ctl("await", *ids)
    assert gate.jobs() == ids


@pytest.mark.parametrize("wait", ['tpctl run -pp "$@"', 'tpctl await $(tpctl submit -pp "$@")'])
def test_a_job_lends_its_place_to_one_that_it_waits_for(tpool, wait):
    pool = Pool(tpool, size=1)
    outer = tpool.submit("-pp", "sh", "-c", wait, "sh", *job_command("out", "inner"))
    assert tpool.wait(outer)["stdout"] == "inner"
    first, second = pool.fill(2)
    pool.expect(running=[first], queued=[second])


def test_a_single_pool_refuses_a_wait_for_a_later_job(tpool):
    Pool(tpool, type="single")
    outer = tpool.wait(tpool.submit("-pp", "-c", "tpctl await $(tpctl submit -pp true)"))
    assert outer["exit_code"] == 125 and "single" in outer["stderr"]
    wait_until(lambda: tpool.job(outer["id"] + 1)["state"] == "succeeded")


def test_a_blocked_batch_is_refused_when_the_pool_becomes_too_small_for_it(tpool):
    pool = Pool(tpool, size=1, queue=2, on_full="block")
    pool.held()
    (tpool.work / "jobs.jsonl").write_text('{"argv": ["true"], "pool": "p"}\n' * 3)
    batch = tpool.spawn_ctl("batch", "jobs.jsonl")
    pool.wait_for("rejected", 1)
    pool.call("set", queue=1)
    assert b"is full" in tpool.finish(batch, 75).stderr
