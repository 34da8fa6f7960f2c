"""Delayed and periodic jobs. A busy machine makes runs late, so only "not early" is asserted."""

import datetime
import os
import signal
import time

import pytest
from support import wait_until
from support.pools import Pool

BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"
# Times in replies are rounded to this.
TICK = 2e-6


def attempts(tpool, job, count):
    wait_until(lambda: tpool.job(job)["attempts"] > count, f"{count} whole runs")
    return [tpool.call("job.get", id=job, attempt=number + 1) for number in range(count)]


def next_due(tpool, job, runs):
    def waiting():
        seen = tpool.job(job)
        return seen["state"] == "waiting" and seen["attempts"] >= runs and seen
    return wait_until(waiting, f"the wait after run {runs}")


def pass_time(moment):
    wait_until(lambda: time.time() > moment, "a due time to pass")


@pytest.mark.parametrize("kind", ["scheduled", "fixed", "single", "cached"])
def test_a_delay_works_on_every_pool(tpool, kind):
    Pool(tpool, type=kind)
    before = time.time()
    job = tpool.wait(tpool.submit("-pp", "--delay=200ms", "true"))
    assert job["state"] == "succeeded" and job["started"] >= before + 0.2


def test_a_delayed_job_says_why_it_waits_and_can_be_cancelled(tpool):
    job = tpool.job(tpool.submit("--delay=4h", "true"))
    assert job["state"] == "waiting" and "starts in" in job["reason"]
    assert job["due"] == pytest.approx(job["submitted"] + 4 * 3600, abs=1)
    tpool.ctl("cancel", job["id"])
    tpool.ctl("await", job["id"], code=123)


def test_jobs_start_in_the_order_of_their_times(tpool):
    pool, trace = Pool(tpool, size=1), tpool.trace()
    soon = time.time() + 5
    jobs = [{"argv": trace.command(), "at": soon + offset} for offset in (0.1, 0, 0.05)]
    late, early, middle = tpool.call("job.submit_many", jobs=jobs, shared={"pool": "p"})["ids"]
    assert tpool.wait(late)["started"] >= soon + 0.1 - TICK
    pool.wait_for("completed", 3)
    assert trace.jobs() == [early, middle, late]


@pytest.mark.parametrize("text, utc", [
    ("2080-07-01T12:00", "2080-07-01T10:00"),
    ("2080-01-01 12:00", "2080-01-01T11:00"),
    ("2080-07-01T12:00-04:00", "2080-07-01T16:00"),
])
def test_at_is_in_the_submitters_zone(tpool, text, utc):
    job = tpool.submit("--at", text, "true", env={"TZ": BERLIN})
    assert tpool.job(job)["due"] == datetime.datetime.fromisoformat(utc + "+00:00").timestamp()


def test_a_bare_time_is_the_next_such_time(tpool):
    past = int(time.time()) // 60 * 60 - 3600
    job = tpool.submit("--at", time.strftime("%H:%M", time.gmtime(past)), "true", env={"TZ": "UTC"})
    assert tpool.job(job)["due"] == past + 86400


@pytest.mark.parametrize("option, cause", [
    ("--at=2080-10-27T02:30", b"twice"),
    ("--at=2080-03-31T02:30", b"skipped"),
    ("--at=01/02/2080", b"not a time"),
    ("--every=0", b"above 0"),
    ("--repeat-after=0", b"above 0"),
])
def test_what_is_ambiguous_or_endless_is_refused(tpool, option, cause):
    assert cause in tpool.ctl("submit", option, "true", env={"TZ": BERLIN}, code=125).stderr
    assert tpool.call("job.list")["jobs"] == []


def test_every_keeps_to_its_grid_and_each_run_is_an_attempt(tpool):
    start = time.time() + 0.1
    job = tpool.enqueue(["sh", "-c", "echo $TPOOL_ATTEMPT"], at=start, every=0.1)
    for number, run in enumerate(attempts(tpool, job, 4)):
        assert run["started"] >= start + 0.1 * number - TICK
    ticks = (next_due(tpool, job, 4)["due"] - start) / 0.1
    assert ticks == pytest.approx(round(ticks), abs=0.01)
    tpool.ctl("cancel", job)
    assert tpool.ctl("log", "--attempt=3", job).stdout == b"3\n"
    assert [job["state"] for job in tpool.call("job.list")["jobs"]] == ["cancelled"]


def test_repeat_after_counts_from_the_end_of_a_run(tpool):
    runs = attempts(tpool, tpool.submit("--repeat-after=100ms", "sleep", "0.1"), 3)
    for earlier, later in zip(runs, runs[1:]):
        assert later["started"] >= earlier["ended"] + 0.1 - TICK


@pytest.mark.parametrize("cause", ["long run", "frozen daemon", "no daemon"])
def test_missed_ticks_give_one_run_and_never_an_overlap(tpool, cause):
    gate, period, start = tpool.gate(), 0.25, time.time()
    job = tpool.enqueue(gate.command(), at=start, every=period)
    gate.wait_arrived()
    if cause != "long run":
        gate.release()
        next_due(tpool, job, 1)
        tpool.kill() if cause == "no daemon" else os.kill(tpool.daemon.pid, signal.SIGSTOP)
    pass_time(time.time() + 5 * period)
    runs, resumed = len(gate.pids()), time.time()
    assert runs == 1 or cause != "long run"
    gate.release()
    tpool.start() if cause == "no daemon" else os.kill(tpool.daemon.pid, signal.SIGCONT)
    # Of three runs, one makes up for the missed ticks and two need ticks of their own.
    assert attempts(tpool, job, runs + 3)[-1]["started"] >= resumed + period
    ticks = (next_due(tpool, job, runs)["due"] - start) / period
    assert ticks == pytest.approx(round(ticks), abs=0.01)


@pytest.mark.parametrize("option", ["--every=10ms", "--repeat-after=10ms"])
def test_a_failed_run_ends_the_job_unless_it_keeps_going(tpool, option):
    command = ["-c", "test $TPOOL_ATTEMPT != 2"]
    ended = tpool.wait(tpool.submit(option, *command))
    assert (ended["state"], ended["attempts"]) == ("failed", 2)
    going = tpool.submit(option, "--keep-going", *command)
    assert [run["exit_code"] for run in attempts(tpool, going, 3)] == [0, 1, 0]


def test_the_last_thousand_runs_are_kept(tpool):
    job = tpool.enqueue(["sh", "-c", "echo $TPOOL_ATTEMPT; test $TPOOL_ATTEMPT != 1005"],
                        repeat_after="1us")
    wait_until(lambda: tpool.job(job)["state"] == "failed", "1,005 runs", timeout=150)
    assert tpool.ctl("log", "--attempt=6", job).stdout == b"6\n"
    assert tpool.ctl("log", "--attempt=5", job, code=125).stdout == b""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_due_times_survive_a_restart(tpool, number):
    trace = tpool.trace()
    far = [tpool.enqueue(["true"], **fields) for fields in
           ({"delay": "1h"}, {"every": "1h"}, {"repeat_after": "1h"})]
    before = [next_due(tpool, job, runs) for job, runs in zip(far, (0, 1, 1))]
    soon = time.time() + 0.5
    near = tpool.enqueue(trace.command(), at=soon)
    tpool.stop(number)
    pass_time(soon)
    tpool.start()
    assert tpool.wait(near)["state"] == "succeeded" and trace.jobs() == [near]
    for old in before:
        new = tpool.job(old["id"])
        assert (new["state"], new["attempts"]) == ("waiting", old["attempts"])
        assert new["due"] == pytest.approx(old["due"], abs=0.01)


def test_await_with_a_filter_leaves_periodic_jobs_out_and_says_so(tpool):
    tpool.submit("--every=1h", "true")
    tpool.submit("echo", "once")
    done = tpool.ctl("await", "--all")
    assert done.stdout == b"once\n" and b"periodic" in done.stderr
