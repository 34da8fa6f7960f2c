"""A job's id as a future: polling, waiting, cancelling, and many at once."""

import json
import shlex

import pytest
from support import alive, job_command, wait_until
from support.pools import Pool


@pytest.fixture
def pool(tpool):
    return Pool(tpool, size=3)


def states(tpool):
    return [job["state"] for job in tpool.call("job.list")["jobs"]]


def test_poll_timed_wait_and_wait(tpool, pool):
    job = pool.held("out", "result", "exit", 3)
    pool.expect(running=[job])
    assert tpool.rpc.error("job.await", id=job, timeout=0.01).kind == "timeout"
    tpool.ctl("await", "--timeout=10ms", job, code=75)
    assert tpool.ctl_json("status", "--json", job)[0]["state"] == "running"
    pool.finish(job)
    for _ in range(2):
        assert tpool.ctl("await", job, code=3).stdout == b"result"


def test_data_comes_back_with_the_result(tpool):
    data = {"row": [1, "é", None]}
    assert tpool.wait(tpool.submit("--data", json.dumps(data), "true"))["data"] == data


def test_forget_keeps_only_failures(tpool):
    good, bad = [tpool.submit("--forget", *job_command("out", "x", "exit", n)) for n in (0, 4)]
    assert tpool.wait(good)["state"] == "succeeded"
    assert tpool.ctl("await", bad, code=4).stdout == b"x"
    assert tpool.job(good)["forgotten"] and states(tpool) == ["failed"]


def test_if_queued_leaves_a_running_job_alone_and_says_so(tpool, pool):
    *running, queued = pool.fill(4)
    pool.expect(running=running)
    told = tpool.ctl("cancel", "--if-queued", running[0], queued, code=None)
    assert b"running" in told.stdout + told.stderr
    pool.expect(running=running, cancelled=[queued])
    pool.finish(*running)
    assert not pool.gates[queued].pids()


def test_a_job_reads_cancelled_only_when_its_processes_are_gone(tpool):
    working, tidying = tpool.gate(), tpool.gate()
    job = tpool.enqueue(["sh", "-c", 'trap "exec $0" TERM; "$@" & wait',
                         shlex.join(tidying.command()), *working.command()])
    working.wait_arrived()
    cancel = tpool.rpc.send("job.cancel", ids=[job], grace="1h")
    [pid] = tidying.wait_arrived()
    assert not tpool.rpc.answered(cancel) and tpool.job(job)["state"] == "running"
    tidying.release()
    tpool.rpc.result(cancel)
    assert not alive(pid) and tpool.job(job)["state"] == "cancelled"


def test_the_completion_queue_tells_each_job_once_as_it_ends(tpool, pool):
    first, second, third = [pool.held(watch=True) for _ in range(3)]
    assert tpool.call("job.take", timeout=0)["jobs"] == []
    take = tpool.rpc.send("job.take")
    pool.finish(third)
    assert [job["id"] for job in tpool.rpc.result(take)["jobs"]] == [third]
    pool.finish(second)
    pool.finish(first)
    rest = tpool.call("job.take")
    assert [job["id"] for job in rest["jobs"]] == [second, first] and rest["watched"] == 0


def test_await_prints_in_the_order_named_or_as_completed(tpool, pool):
    slow, quick = pool.held("out", "slow\n"), pool.held("out", "quick\n")
    named = tpool.spawn_ctl("await", slow, quick)
    completed = tpool.spawn_ctl("await", "--as-completed", slow, quick)
    pool.finish(quick)
    assert completed.stdout.readline() == b"quick\n"
    pool.finish(slow)
    assert tpool.finish(completed).stdout == b"slow\n"
    assert tpool.finish(named).stdout == b"slow\nquick\n"


def test_await_any_passes_over_failures_and_leaves_the_rest(tpool, pool):
    bad, good, slow = pool.held("out", "bad", "exit", 1), pool.held("out", "good"), pool.held()
    waiter = tpool.spawn_ctl("await", "--any", bad, good, slow)
    pool.finish(bad)
    pool.finish(good)
    assert tpool.finish(waiter).stdout == b"good"
    pool.expect(running=[slow])


def test_map_waits_for_all_and_keeps_the_input_order(tpool):
    slow, quick = tpool.gate(), tpool.gate()
    quick.release()
    mapping = tpool.spawn("sh", "-c", f'printf "%s\\n" {slow} {quick} | tpctl map "$@"', "sh",
                          *job_command("gate", "{}", "out", "{}"))
    wait_until(lambda: states(tpool) == ["running", "succeeded"])
    slow.release()
    assert tpool.finish(mapping).stdout.decode() == f"{slow}{quick}"


def test_map_any_gives_the_first_success_and_cancels_the_rest(tpool, pool):
    script = f'case $1 in bad) exit 1;; slow) {" ".join(tpool.gate().command())};; esac; echo $1'
    done = tpool.ctl("map", "-pp", "--any", "-c", script, input="slow\nbad\ngood\n")
    assert done.stdout == b"good\n" and states(tpool)[::2] == ["cancelled", "succeeded"]


def test_map_any_fails_when_all_have_failed_or_there_are_none(tpool):
    tpool.ctl("map", "--any", *job_command("exit"), input="3\n4\n", code=3)
    assert states(tpool) == ["failed", "failed"]
    assert tpool.ctl("map", "--any", "true", input="", code=125).stderr


def test_map_deadline_cancels_what_is_unfinished(tpool):
    gate = tpool.gate()
    tpool.ctl("map", "--deadline=4s", "--range=1-3", *gate.command("out"), code=123)
    assert states(tpool) == ["cancelled"] * 3 and not any(map(alive, gate.pids()))


@pytest.mark.parametrize("parents", [1, 300])
def test_a_job_lends_its_place_to_what_a_job_of_another_pool_depends_on(tpool, parents):
    Pool(tpool, size=1)
    script = f"""ids=$(tpctl map -pp --detach --range 1-{parents} true | paste -sd,)
        tpctl run -p default --after "$ids" echo through"""
    assert tpool.ctl("run", "-pp", "-c", script).stdout == b"through\n"


def test_a_job_lends_its_place_to_no_job_that_it_does_not_need(tpool):
    pool = Pool(tpool, size=1)
    elsewhere = Pool(tpool, name="q", size=1)
    parent = elsewhere.held()
    child = elsewhere.enqueue(["true"], after=[parent])
    witness = pool.enqueue(["echo", "lent"], hold=True)
    waiter = pool.enqueue(["tpctl", "await", str(child), str(witness)], env=[
        f"{name}={value}" for name, value in tpool.env.items()])
    stranger = pool.held()
    tpool.ctl("release", witness)
    tpool.wait(witness)
    pool.expect(queued=[stranger])
    elsewhere.finish(parent)
    assert tpool.wait(waiter)["stdout"] == "lent\n"
