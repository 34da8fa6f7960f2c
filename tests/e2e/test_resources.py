"""Counted and named resources, shared by all pools."""

import signal

import pytest

CONFIG = """
resources: {gpu: [4, 7], cpu: 3}
pools: {default: {size: 8}, other: {size: 8}}
"""


@pytest.fixture
def tpool(instance):
    return instance.start(config=CONFIG)


def holder(tpool, need, **fields):
    """A job that prints its units and runs until its gate is released."""
    gate = tpool.gate()
    argv = ["sh", "-c", 'echo "$TPOOL_GPU/$CUDA_VISIBLE_DEVICES"; exec "$@"', "sh", *gate.command()]
    return tpool.enqueue(argv, need=need, **fields), gate


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_unit_stays_with_its_job_across_a_restart(tpool, number):
    (first, first_gate), (second, second_gate) = holder(tpool, "gpu"), holder(tpool, "gpu")
    first_gate.wait_arrived()
    second_gate.wait_arrived()
    third, third_gate = holder(tpool, "gpu", pool="other")
    tpool.restart(number)
    assert tpool.job(third)["state"] == "queued"
    second_gate.release()
    third_gate.wait_arrived()
    first_gate.release()
    third_gate.release()
    assert [tpool.wait(job)["stdout"] for job in (first, second, third)] == [
        "4/4\n", "7/7\n", "7/7\n"]


def test_small_requests_do_not_starve_a_large_one(tpool):
    small, small_gate = holder(tpool, "gpu")
    small_gate.wait_arrived()
    large, large_gate = holder(tpool, "gpu=2", pool="other")
    later, later_gate = holder(tpool, "gpu")
    assert tpool.wait(tpool.enqueue(["true"], need="cpu"))["state"] == "succeeded"
    assert tpool.job(large)["reason"] == f"needs 2 gpu (held by {small})"
    assert tpool.job(later)["reason"] == f"needs 1 gpu (kept for {large})"
    small_gate.release()
    large_gate.wait_arrived()
    assert later_gate.pids() == []
    large_gate.release()
    later_gate.wait_arrived()
    assert tpool.wait(large)["stdout"] == "4,7/4,7\n"


@pytest.mark.parametrize("verb", ["cancel", "hold"])
def test_a_large_request_that_leaves_the_queue_reserves_nothing(tpool, verb):
    holder(tpool, "cpu=2")[1].wait_arrived()
    large, _ = holder(tpool, "cpu=3")
    small = tpool.enqueue(["true"], need="cpu", pool="other")
    assert tpool.job(small)["state"] == "queued"
    tpool.ctl(verb, large)
    assert tpool.wait(small)["state"] == "succeeded"


def test_units_are_free_during_a_backoff_and_after_a_cancel(tpool):
    tpool.enqueue(["false"], need="gpu=2", retries=1, backoff="1h")
    job, gate = holder(tpool, "gpu=2")
    gate.wait_arrived()
    tpool.ctl("cancel", job)
    assert tpool.wait(tpool.enqueue(["true"], need="gpu=2"))["state"] == "succeeded"


@pytest.mark.parametrize("need, cause", [
    ("gpu=3", b"can never be had: there are 2"), ("fpga", b"no resource 'fpga'"),
    ("gpu=2,gpu", b"twice")])
def test_a_need_that_can_never_be_met_is_refused(tpool, need, cause):
    assert cause in tpool.ctl("submit", "--need", need, "true", code=125).stderr
    assert tpool.call("job.list")["jobs"] == []
