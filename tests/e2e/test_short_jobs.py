"""Very short jobs are marked and offered to workers ahead of their turn, which must never show.

Each job makes a folder, so it fails if it runs twice and leaves no trace if it never runs.
"""

import os

import pytest

from support import wait_until

COUNT = 3000


def submit_stream(tpool):
    (tpool.work / "made").mkdir()
    jobs = [{"argv": ["mkdir", f"made/{number}"]} for number in range(1, COUNT + 1)]
    ids = tpool.call("job.submit_many", jobs=jobs, shared={"cwd": str(tpool.work)})["ids"]
    assert ids == list(range(1, COUNT + 1))


def made(tpool):
    return {int(name) for name in os.listdir(tpool.work / "made")}


def selected(tpool, state):
    ranges = [item if isinstance(item, list) else [item, item]
              for item in tpool.call("job.select", state=state)["ids"]]
    return {job for first, last in ranges for job in range(first, last + 1)}


def let_more_run(tpool):
    goal = min(len(made(tpool)) + 40, COUNT - len(selected(tpool, "cancelled")))
    wait_until(lambda: len(made(tpool)) >= goal, "more jobs")


def test_a_job_cancelled_in_the_queue_never_runs(tpool):
    submit_stream(tpool)
    for _ in range(20):
        let_more_run(tpool)
        near = max(made(tpool))
        tpool.call("job.cancel", ids=[[near, near + 60]], if_queued=True)
    tpool.ctl("await", "-q", "--all", code=123)
    assert made(tpool) == selected(tpool, "succeeded")
    assert len(made(tpool)) + len(selected(tpool, "cancelled")) == COUNT


def test_nothing_starts_in_a_paused_pool(tpool):
    submit_stream(tpool)
    for _ in range(10):
        let_more_run(tpool)
        tpool.call("pool.pause", name="default")
        wait_until(lambda: len(selected(tpool, ["succeeded", "queued"])) == COUNT
                   and not tpool.pool()["active"], "the pool to rest")
        assert made(tpool) == selected(tpool, "succeeded")
        tpool.call("pool.resume", name="default")


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_none_is_lost_or_doubled_when_the_daemon_ends(tpool, end):
    submit_stream(tpool)
    for _ in range(15):
        let_more_run(tpool)
        getattr(tpool, end)()
        tpool.start()
    tpool.ctl("await", "-q", "--all")
    assert len(made(tpool)) == COUNT
