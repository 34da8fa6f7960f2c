"""Dependencies, retries, and the reasons that a waiting job gives."""

import signal

import pytest

from support import job_command, wait_until


def states(tpool, *jobs):
    return [tpool.wait(job)["state"] for job in jobs]


def retry(tpool, *args):
    return [int(word) for word in tpool.ctl("retry", *args).stdout.split()]


@pytest.mark.parametrize("ending", ["failed", "cancelled", "timed-out"])
def test_a_bad_end_skips_what_comes_after_but_not_after_any(tpool, ending):
    argv = ["false"] if ending == "failed" else tpool.gate().command()
    first = tpool.enqueue(argv, hold=True, timeout=0.05 if ending == "timed-out" else 0)
    second = tpool.enqueue(["true"], after=[first])
    third = tpool.enqueue(["true"], after=[second])
    always = tpool.enqueue(["true"], after_any=[third])
    tpool.ctl("cancel" if ending == "cancelled" else "release", first)
    assert states(tpool, first, second, third, always) == [
        ending, "skipped", "skipped", "succeeded"]
    assert f"job {first}" in tpool.job(second)["reason"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_dependencies_hold_across_a_restart(tpool, number):
    gate, trace = tpool.gate(), tpool.trace()
    done = tpool.enqueue(["true"])
    slow = tpool.enqueue(gate.command("trace", trace))
    last = tpool.enqueue(trace.command(), after=[done, slow])
    tpool.wait(done)
    gate.wait_arrived()
    tpool.restart(number)
    assert tpool.job(last)["reason"] == f"after {slow}"
    gate.release()
    assert states(tpool, last) == ["succeeded"] and trace.jobs() == [slow, last]


def test_a_submit_that_is_skipped_at_once_names_the_failed_job(tpool):
    good, bad = tpool.submit("true"), tpool.submit("false")
    assert states(tpool, good, bad) == ["succeeded", "failed"]
    assert tpool.ctl("submit", "--after", f"{good},{bad}", "true").stderr == (
        b"tpctl: job %d skipped: job %d did not succeed\n" % (bad + 1, bad))


def test_a_name_stands_for_the_retry_and_not_for_the_failure_that_it_mends(tpool):
    tpool.ctl("run", "--name", "build", "test", "-e", "mended", code=1)
    tpool.ctl("run", "--after", "build", "true", code=123)
    (tpool.work / "mended").touch()
    retry(tpool, "--name", "build")
    tpool.ctl("run", "--after", "build", "true")


def test_retry_repeats_only_what_is_still_needed(tpool):
    a, b = (tpool.submit("test", "-e", name) for name in "ab")
    join = tpool.submit("--after", f"{a},{b}", "echo", "joined")
    assert states(tpool, a, b, join) == ["failed", "failed", "skipped"]
    (tpool.work / "a").touch()
    first = retry(tpool, "--state", "failed")
    assert states(tpool, *first) == ["succeeded", "failed", "skipped"]
    (tpool.work / "b").touch()
    second = retry(tpool, "--state", "failed")
    assert [tpool.job(job)["retry_of"] for job in second] == first[1:]
    assert tpool.ctl("await", *second).stdout == b"joined\n"
    assert retry(tpool, "--state", "failed") == []


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_parents_that_are_mended_one_by_one_run_their_child_once(tpool, order):
    trace = tpool.trace()
    parents = [tpool.submit("test", "-e", "mended") for _ in range(2)]
    states(tpool, *parents, tpool.enqueue(trace.command(), after=parents))
    (tpool.work / "mended").touch()
    for index in order:
        states(tpool, *retry(tpool, parents[index]))
    assert len(trace.jobs()) == 1


def test_the_backoff_doubles_and_every_attempt_is_kept(tpool):
    job = tpool.submit("--retries", 3, "--backoff", "100ms", "-c", "echo $TPOOL_ATTEMPT; exit 4")
    assert tpool.ctl("await", job, code=4).stdout == b"4\n"
    runs = [tpool.call("job.get", id=job, attempt=n) for n in range(1, 5)]
    for earlier, later, wait in zip(runs, runs[1:], (0.1, 0.2, 0.4)):
        assert later["started"] - earlier["ended"] >= wait
    assert [int(tpool.ctl("log", "--attempt", n, job).stdout) for n in range(1, 5)] == [1, 2, 3, 4]


def test_a_dependent_waits_for_the_last_attempt(tpool):
    flaky = tpool.submit("--retries", 1, "--backoff", "50ms", "-c", "test $TPOOL_ATTEMPT = 2")
    assert states(tpool, tpool.enqueue(["true"], after=[flaky])) == ["succeeded"]


def test_a_backoff_survives_a_crash_and_a_cancel_ends_it(tpool):
    job = tpool.enqueue(["false"], retries=5, backoff="1h")
    wait_until(lambda: (tpool.job(job)["reason"] or "").startswith("retries in"), "the backoff")
    tpool.restart(signal.SIGKILL)
    assert tpool.job(job)["reason"].startswith("retries in")
    tpool.ctl("cancel", job)
    assert (tpool.job(job)["state"], tpool.job(job)["attempts"]) == ("cancelled", 1)


def test_list_and_status_say_why_each_job_waits(tpool):
    gate = tpool.gate()
    tpool.ctl("pool", "create", "idle", "--paused")
    running = [tpool.enqueue(gate.command()) for _ in range(2)]
    gate.wait_arrived(2)
    cases = [({}, "second in the queue"), ({}, "third in the queue"),
             ({"priority": 1}, "next in the queue"), ({"pool": "idle"}, "pool paused"),
             ({"after": running}, "after 1, 2"), ({"delay": "9h39m"}, "starts in 9h3"),
             ({"hold": True}, "held")]
    jobs = {tpool.enqueue(["true"], **fields): reason for fields, reason in cases}
    listed = {line.split()[0]: line for line in tpool.ctl("list").stdout.decode().splitlines()
              if line}
    for job, reason in jobs.items():
        assert reason in listed[str(job)] and reason in tpool.ctl("status", job).stdout.decode()


def test_racing_submits_with_one_key_run_once(tpool):
    trace = tpool.trace()
    racers = [tpool.spawn_ctl("submit", "--key", "k", *trace.command()) for _ in range(8)]
    [job] = {int(tpool.finish(racer).stdout) for racer in racers}
    tpool.wait(job)
    tpool.restart(signal.SIGKILL)
    assert tpool.submit("--key", "k", *job_command("exit", 1)) == job and trace.jobs() == [job]
