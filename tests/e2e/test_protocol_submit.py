"""job.submit, job.submit_many and job.retry."""

import os
import pwd
import signal
import sqlite3
from contextlib import closing

import pytest

from support import from_wire, job_command, wait_until

TRUE = {"argv": ["true"]}


def stored(tpool):
    return [job["id"] for job in tpool.call("job.list")["jobs"]]


def environment(tpool, **fields):
    output = from_wire(tpool.wait(tpool.enqueue(job_command("env"), **fields))["stdout"])
    return dict(entry.split(b"=", 1) for entry in output.split(b"\0")[:-1])


def test_by_default_a_job_gets_a_login(instance):
    tpool = instance.start(env={"OF_THE_DAEMON": "1"}, umask=0o077)
    seen = environment(tpool)
    assert {name for name in seen if not name.startswith(b"TPOOL_")} == {b"PATH", b"HOME", b"USER"}
    assert seen[b"USER"].decode() == pwd.getpwuid(os.geteuid()).pw_name
    shown = tpool.wait(tpool.enqueue(["sh", "-c", "pwd; umask; cat"]))["stdout"]
    assert shown == f"{seen[b'HOME'].decode()}\n0022\n"


def test_a_job_is_told_who_it_is(tpool):
    seen = environment(tpool)
    job = tpool.job(int(seen[b"TPOOL_JOB_ID"]))
    assert seen[b"TPOOL_WORKER"].decode() == job["worker"]
    assert [seen[b"TPOOL_" + name] for name in (b"POOL", b"SLOT", b"ATTEMPT")] == [
        b"default", b"0", b"1"]


@pytest.mark.parametrize("env", [{"A": "1", "B": b"\xff"}, ["A=1", b"B=\xff"]])
def test_set_env_goes_on_top_of_env(tpool, env):
    seen = environment(tpool, env=env, set_env={"A": "2", "C": ""})
    assert (seen[b"A"], seen[b"B"], seen[b"C"]) == (b"2", b"\xff", b"")
    assert b"HOME" not in seen


def test_a_job_gives_back_its_fields_after_a_crash(tpool):
    fields = {"name": "label", "priority": -3, "cwd": "/tmp", "umask": 0o27, "retries": 2,
              "data": {"any": [1, None, "☃"]}}
    job = tpool.enqueue(["echo", b"\xff"], timeout="1h30m", max_output="10M", hold=True, **fields)
    tpool.restart(signal.SIGKILL)
    assert tpool.job(job).items() >= (fields | {
        "argv": ["echo", {"base64": "/w=="}], "timeout": 5400, "max_output": 10 << 20,
        "pool": "default", "state": "waiting", "held": True, "attempts": 0, "worker": None,
        "exit_code": None, "signal": None}).items()


def test_a_key_names_the_first_job(tpool):
    first = tpool.call("job.submit", key="nightly", **TRUE)
    assert "existing" not in first
    tpool.restart()
    again = tpool.call("job.submit", key="nightly", **TRUE)
    assert (again["id"], again["existing"]) == (first["id"], True)
    assert stored(tpool) == [first["id"]]


@pytest.mark.parametrize("method, params", [
    ("job.submit", TRUE), ("job.submit_many", {"jobs": [TRUE] * 3}), ("job.retry", {"ids": [1]})])
def test_a_resent_call_submits_nothing(tpool, method, params):
    def ids(result):
        return result.get("ids") or [result["id"]]

    tpool.wait(tpool.enqueue(["false"]))
    pair = {"token": "client", "sequence": 1}
    calls = [tpool.rpc.send(method, fresh=True, **pair, **params),
             tpool.rpc.send(method, **pair, **params)]
    first, pipelined = (ids(tpool.rpc.result(call)) for call in calls)
    assert pipelined == first
    tpool.restart(signal.SIGKILL)
    assert ids(tpool.call(method, **pair, **params)) == first
    assert stored(tpool) == [1, *first]

    tpool.wait(first[-1])
    tpool.call("job.clean", ids=first)
    assert ids(tpool.call(method, **pair, **params)) == first


def test_another_token_or_sequence_is_another_submit(tpool):
    pairs = [("a", 1), ("a", 2), ("b", 1)]
    jobs = [tpool.enqueue(["true"], token=token, sequence=number) for token, number in pairs]
    assert len(set(jobs)) == 3
    assert tpool.enqueue(["true"], token="a", sequence=1) == jobs[0]


def test_a_submit_whose_answer_was_never_read_is_not_doubled(tpool):
    with tpool.connect() as client:
        client.send("job.submit", token="t", sequence=1, fresh=True, **TRUE)
        wait_until(lambda: stored(tpool), "the job to be stored")
    assert [tpool.enqueue(["true"], token="t", sequence=1)] == stored(tpool)


def test_shared_fields_serve_the_jobs_that_lack_them(tpool):
    shared = {"argv": ["sh", "-c", "echo $WORD"], "env": {"WORD": "shared", "PATH": "/bin"}}
    jobs = [{}, {"env": {"WORD": "own", "PATH": "/bin"}}, {"argv": ["echo", "other"]}]
    ids = tpool.call("job.submit_many", jobs=jobs, shared=shared)["ids"]
    assert [tpool.wait(job)["stdout"] for job in ids] == ["shared\n", "own\n", "other\n"]


@pytest.mark.parametrize("bad, kind", [
    ({"argv": []}, "invalid"), (TRUE | {"pool": "nowhere"}, "unknown-pool"),
    (TRUE | {"after": [99]}, "unknown-job")])
def test_one_bad_job_refuses_its_batch(tpool, bad, kind):
    error = tpool.rpc.error("job.submit_many", jobs=[TRUE, TRUE, bad, TRUE])
    assert (error.kind, error.data["job"]) == (kind, 2)
    assert stored(tpool) == []


def test_a_staged_batch_is_submitted_by_its_last_call(tpool):
    def part(*words, **params):
        return client.call("job.submit_many", jobs=[{"argv": ["echo", w]} for w in words], **params)

    client = tpool.connect()
    assert part("a", "b", more=True) == {"staged": 2}
    assert part("c", more=True) == {"staged": 3}
    assert stored(tpool) == []
    assert len(tpool.call("job.submit_many", jobs=[TRUE])["ids"]) == 1
    assert [tpool.wait(job)["stdout"] for job in part("d")["ids"]] == ["a\n", "b\n", "c\n", "d\n"]


def test_an_error_or_a_disconnect_drops_what_is_staged(tpool):
    with tpool.connect() as client:
        client.call("job.submit_many", jobs=[TRUE], more=True)
    tpool.call("job.submit_many", jobs=[TRUE] * 2, more=True)
    assert tpool.rpc.error("job.submit_many", jobs=[{}], more=True).kind == "invalid"
    ids = tpool.call("job.submit_many", jobs=[TRUE])["ids"]
    assert len(ids) == 1 and stored(tpool) == ids


def test_a_batch_that_does_not_fit_is_refused_unless_partial(tpool):
    tpool.call("pool.create", name="small", size=1, queue=2)
    gate = tpool.gate()
    batch = {"jobs": [{}] * 5, "shared": {"argv": gate.command(), "pool": "small"}}
    error = tpool.rpc.error("job.submit_many", **batch)
    assert (error.code, error.kind) == (3, "full")
    assert stored(tpool) == []
    assert len(tpool.call("job.submit_many", partial=True, **batch)["ids"]) == 3
    waiting = tpool.rpc.send("job.submit_many", partial=True, **batch)
    gate.wait_arrived()
    assert len(stored(tpool)) == 3
    gate.release()
    assert 1 <= len(tpool.rpc.result(waiting)["ids"]) <= 3


def test_a_batch_that_follows_is_taken_only_behind_a_whole_one(tpool):
    tpool.call("pool.create", name="small", size=1, queue=2, paused=True)

    def send(count, pool="default", **more):
        return tpool.rpc.send("job.submit_many", jobs=[TRUE] * count, shared={"pool": pool},
                              partial=True, **more)

    def taken(*calls):
        return [len(tpool.rpc.result(call)["ids"]) for call in calls]

    assert taken(send(1, follows=True)) == [0]
    assert taken(send(2), send(3, follows=True), send(1, follows=True)) == [2, 3, 1]
    short, *behind = taken(send(5, "small"), send(1, follows=True), send(1, follows=True))
    assert short < 5 and behind == [0, 0]
    for fault in ({"pool": "missing"}, {"unknown": 1}):
        assert taken(send(1), (send(1, **fault), send(1, follows=True))[1]) == [1, 0]
    assert len(stored(tpool)) == 8 + short
    assert tpool.rpc.error("job.submit_many", jobs=[TRUE], follows=True).kind == "invalid"


def test_an_environment_is_kept_until_its_last_job_is_cleaned(tpool):
    def environments():
        tpool.stop()
        with closing(sqlite3.connect(tpool.dir / "store.db")) as store:
            rows = store.execute("SELECT entries FROM environments").fetchall()
        tpool.start()
        return sorted(entries for entries, in rows)

    jobs = [{"env": [f"K={value}"]} for value in "aabab"]
    ids = tpool.call("job.submit_many", jobs=jobs, shared=TRUE | {"hold": True})["ids"]
    tpool.wait(tpool.enqueue(["/bin/true"], env=["K=c"], forget=True))
    tpool.call("job.cancel", ids=ids[:4])
    tpool.call("job.clean", ids=ids[:3])
    assert environments() == [b"K=a\0", b"K=b\0"]
    assert tpool.pool()["finished"] == {"cancelled": 1}
    tpool.call("job.clean", all=True)
    assert environments() == [b"K=b\0"]


def test_jobs_of_a_batch_depend_on_each_other_by_name(tpool):
    trace = tpool.trace()
    last, first, middle = tpool.call("job.submit_many", shared={"argv": trace.command()}, jobs=[
        {"after": ["middle"]}, {"name": "first"}, {"name": "middle", "after_any": ["first"]},
    ])["ids"]
    tpool.wait(last)
    assert trace.jobs() == [first, middle, last]
    assert tpool.job(last)["after"] == [middle]
    assert tpool.job(middle)["after_any"] == [first]


@pytest.mark.parametrize("jobs", [
    [{"name": "a", "after": ["b"]}, {"name": "b", "after": ["a"]}], [{"after": ["absent"]}]])
def test_dependencies_that_can_never_be_met_are_refused(tpool, jobs):
    assert tpool.rpc.error("job.submit_many", jobs=jobs, shared=TRUE).kind == "invalid"
    assert stored(tpool) == []


def test_too_many_dependencies_are_refused(tpool):
    job = tpool.enqueue(["true"])
    error = tpool.rpc.error("job.submit", after=[job] * 100_001, **TRUE)
    assert (error.code, error.kind) == (7, "limit")


def test_a_job_after_a_failed_one_is_skipped_and_retried_with_it(tpool):
    flag = tpool.work / "flag"
    failed = tpool.enqueue(["test", "-e", flag])
    tpool.wait(failed)
    skipped = tpool.call("job.submit", after=[failed], **TRUE)
    assert skipped["state"] == "skipped" and skipped["reason"]
    assert f"job {failed} " in tpool.job(skipped["id"])["reason"]

    flag.touch()
    tpool.call("pool.create", name="other", size=1)
    retried = tpool.call("job.retry", ids=[failed], to="other")
    assert retried["of"] == [failed, skipped["id"]]
    for old, new in zip(retried["of"], retried["ids"]):
        assert tpool.wait(new).items() >= {"state": "succeeded", "retry_of": old}.items()
        assert tpool.job(old)["retried_by"] == new
    assert tpool.job(retried["ids"][0])["pool"] == "other"
