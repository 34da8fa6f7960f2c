"""The four hooks of a pool."""

import shlex
import signal

from support import alive, job_command, wait_until
from support.pools import Pool, every_way

JOB_FACTS = "TPOOL_HOOK TPOOL_POOL TPOOL_JOB_ID TPOOL_JOB_NAME"


def noting(path, variables):
    """Shell text that adds a line with these variables to a file."""
    values = "|".join(f"${name}" for name in variables.split())
    return f"printf '%s\\n' \"{values}\" >>{path}"


def lines(path, count):
    def read():
        return path.read_text().splitlines() if path.exists() else []
    wait_until(lambda: len(read()) >= count, f"{count} lines in {path.name}")
    return read()


@every_way
def test_each_hook_gets_its_facts(tpool, way):
    notes = tpool.work / "notes"
    pool = Pool(tpool, way, size=1, queue=0,
                on_start=noting(notes, JOB_FACTS),
                on_reject=noting(notes, "TPOOL_HOOK TPOOL_POOL TPOOL_JOB_NAME TPOOL_COMMAND"),
                on_end=noting(notes, f"{JOB_FACTS} TPOOL_JOB_STATE TPOOL_EXIT_CODE TPOOL_SIGNAL"),
                on_terminated=noting(notes, "TPOOL_HOOK TPOOL_POOL"))
    job = pool.held("exit", 7, name="mine")
    pool.expect(running=[job])
    assert lines(notes, 0) == [f"on-start|p|{job}|mine"]
    tpool.ctl("submit", "-pp", "--name=extra", "echo", "hi", code=75)
    lines(notes, 2)
    pool.finish(job)
    lines(notes, 3)
    pool.call("shutdown")
    pool.call("await")
    assert lines(notes, 0)[1:] == ["on-reject|p|extra|echo hi", f"on-end|p|{job}|mine|failed|7|",
                                   "on-terminated|p"]


def test_on_end_tells_of_a_signal(tpool):
    notes = tpool.work / "notes"
    pool = Pool(tpool, on_end=noting(notes, "TPOOL_EXIT_CODE TPOOL_SIGNAL TPOOL_REASON"))
    job = tpool.wait(pool.enqueue(job_command("raise", 9)))
    assert lines(notes, 1) == [f"|9|{job['reason']}"]


def test_facts_stay_text(tpool):
    notes, mark = tpool.work / "notes", tpool.work / "mark"
    name = f"'\"; touch {mark}; $(touch {mark}) `touch {mark}`"
    hook = noting(notes, "TPOOL_JOB_NAME")
    Pool(tpool, on_start=hook, on_end=hook).enqueue(["true"], name=name)
    assert lines(notes, 2) == [name, name] and not mark.exists()


def test_output_goes_to_the_hooks_log_and_not_to_the_job(tpool):
    pool = Pool(tpool, on_start="echo before", on_end="echo after >&2")
    job = tpool.wait(pool.enqueue(["echo", "job"]))
    assert job["stdout"] == "job\n" and not job.get("stderr")
    assert lines(tpool.dir / "hooks.log", 2) == ["before", "after"]


def test_a_failed_on_start_fails_the_job_unrun(tpool):
    pool, trace = Pool(tpool, size=1, on_start='test "$TPOOL_JOB_NAME" = good'), tpool.trace()
    bad, good = [tpool.wait(pool.enqueue(trace.command(), name=name)) for name in ("bad", "good")]
    assert bad["state"] == "failed" and "on-start" in bad["reason"]
    assert trace.jobs() == [good["id"]]


def test_a_slow_hook_holds_up_only_its_own_job(tpool):
    gate, trace = tpool.gate(), tpool.trace()
    job = Pool(tpool, on_start=shlex.join(gate.command())).enqueue(trace.command())
    gate.wait_arrived()
    assert tpool.ctl("run", "echo", "hi").stdout == b"hi\n" and not trace.jobs()
    gate.release()
    assert tpool.wait(job)["state"] == "succeeded"


def test_a_hook_is_ended_at_its_time_limit_with_its_children(tpool):
    gate = tpool.gate()
    pool = Pool(tpool, on_start=shlex.join(gate.command()) + "; true", hook_timeout="1s")
    job = tpool.wait(pool.enqueue(["true"]))
    assert job["state"] == "failed" and "on-start" in job["reason"]
    wait_until(lambda: not any(map(alive, gate.pids())), "the hook's child to end")


def test_cancel_during_on_start_never_runs_the_job(tpool):
    gate, trace = tpool.gate(), tpool.trace()
    # The hook succeeds even so, which leaves the cancel alone to stop the job.
    pool = Pool(tpool, size=1, on_start=f"trap 'exit 0' TERM; {shlex.join(gate.command())} & wait")
    job = pool.enqueue(trace.command())
    gate.wait_arrived()
    tpool.call("job.cancel", ids=[job])
    gate.release()
    following = tpool.wait(pool.enqueue(trace.command()))
    assert tpool.job(job)["state"] == "cancelled" and trace.jobs() == [following["id"]]


def test_a_failed_on_end_leaves_the_result_alone(tpool):
    pool = Pool(tpool, size=1, on_end="exit 3")
    assert {tpool.wait(pool.enqueue(["true"]))["state"] for _ in range(2)} == {"succeeded"}


def test_on_terminated_runs_once_in_tidying_before_waiters_wake(tpool):
    gate = tpool.gate()
    pool = Pool(tpool, on_terminated=shlex.join(gate.command()))
    waiter = tpool.rpc.send("pool.await", name="p")
    pool.call("shutdown")
    gate.wait_arrived()
    assert pool["state"] == "tidying" and not tpool.rpc.answered(waiter)
    gate.release()
    assert tpool.rpc.result(waiter)["state"] == "terminated"
    tpool.restart(signal.SIGKILL)
    assert pool["state"] == "terminated" and len(gate.pids()) == 1
