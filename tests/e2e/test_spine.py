"""The main path, from tpctl through the daemon and a worker and back."""

import json
import os
import signal

import pytest

from support import alive, job_command, pattern, wait_until

AWKWARD = [b"", b" ", b"a b", b"it's", b'"quoted"', b"$HOME", b"`id`", b"*", b"line\nbreak", b"\\",
           b"-n", b"--", b"{}", "é☃".encode(), b"\xff\xfe", b"cut \xe2\x98"]


def nul_ended(items):
    return b"".join(item + b"\0" for item in items)


def test_map_prints_what_xargs_prints(tpool):
    """On real files where the machine has them, and on names that are hard to pass on."""
    for number, name in enumerate(AWKWARD):
        (tpool.work / os.fsdecode(b"f" + name)).write_bytes(pattern(number * 1000))
    files = tpool.sh("find . /usr/share/doc -type f -readable -print0 | head -zn 600").stdout
    expected = tpool.run("xargs", "-0", "-n1", "sha256sum", input=files).stdout
    assert expected.count(b"\n") >= len(AWKWARD)
    assert tpool.ctl("map", "-0", "--", "sha256sum", input=files).stdout == expected


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("ends_unattended", [False, True])
def test_jobs_outlive_the_daemon_and_none_runs_twice(tpool, how, ends_unattended):
    gate, trace = tpool.gate(), tpool.trace()
    command = gate.command("out", "out\n", "err", "err\n", "exit", 3)
    running = [tpool.submit(*command) for _ in range(2)]
    queued = [tpool.enqueue(trace.command()) for _ in range(20)]
    pids = gate.wait_arrived(2)

    tpool.stop(how)
    assert all(map(alive, pids))
    if ends_unattended:
        gate.release()
        wait_until(lambda: not tpool.workers(), "the workers to finish and leave")
    tpool.start()
    gate.release()

    for job in running:
        outcome = tpool.ctl("await", job, code=3)
        assert (outcome.stdout, outcome.stderr) == (b"out\n", b"err\n")
    tpool.ctl("await", *queued)
    assert sorted(gate.jobs()) == running
    assert sorted(trace.jobs()) == queued


def test_a_waiting_client_rides_through_a_crash(tpool):
    gate = tpool.gate()
    client = tpool.spawn_ctl("run", *job_command("out", "1", "gate", gate, "out", "2", "exit", 3))
    assert os.read(client.stdout.fileno(), 1) == b"1"
    tpool.kill()
    gate.release()
    assert tpool.finish(client, 3).stdout == b"2"
    assert len(gate.jobs()) == 1


def test_a_crash_in_the_middle_of_a_map_changes_nothing(tpool):
    trace = tpool.trace()
    items = "".join(f"{item}\n" for item in range(1000))
    (tpool.work / "items").write_text(items)
    with open(tpool.work / "items") as stdin:
        client = tpool.spawn_ctl("map", *trace.command("out", "{}\n"), stdin=stdin)
    trace.wait_arrived(50)
    tpool.kill()
    assert tpool.finish(client).stdout == items.encode()
    assert len(trace.jobs()) == len(set(trace.jobs())) == 1000


def test_a_time_limit_holds_without_a_daemon(tpool):
    gate = tpool.gate()
    job = tpool.submit("--timeout", "5s", *gate.command())
    [pid] = gate.wait_arrived()
    tpool.kill()
    wait_until(lambda: not alive(pid), "the job to be stopped")
    tpool.ctl("await", job, code=124)


def test_ids_are_never_reused(tpool):
    first = tpool.submit("true")
    tpool.wait(first)
    tpool.ctl("clean", "--all")
    tpool.restart(signal.SIGKILL)
    assert tpool.submit("true") > first


def test_the_documented_exchange_works_through_socat(tpool):
    def exchange(line):
        socat = ["socat", "-t", 30, "-", f"UNIX-CONNECT:{tpool.socket}"]
        return json.loads(tpool.run(*socat, input=line + "\n").stdout)

    reply = exchange(
        '{"jsonrpc":"2.0","id":1,"method":"job.submit","params":{"argv":["echo","hi"]}}')
    job = reply["result"]["id"]
    assert reply == {"jsonrpc": "2.0", "id": 1, "result": {"id": job, "state": "queued"}}
    reply = exchange('{"jsonrpc":"2.0","id":2,"method":"job.await","params":{"id":%d}}' % job)
    assert reply["id"] == 2
    assert reply["result"].items() >= {"id": job, "state": "succeeded", "exit_code": 0}.items()
    assert tpool.ctl("log", job).stdout == b"hi\n"


def test_arguments_arrive_exactly(tpool):
    assert tpool.ctl("run", "--", *job_command("args", *AWKWARD)).stdout == nul_ended(AWKWARD)


def test_the_environment_arrives_exactly(tpool):
    given = {f"V{number}": value for number, value in enumerate(AWKWARD)} | {"\udcff": b"x=y"}
    output = tpool.ctl("run", *job_command("env"), env=given).stdout
    seen = dict(entry.split(b"=", 1) for entry in output.split(b"\0")[:-1])
    expected = {os.fsencode(name): os.fsencode(value)
                for name, value in (tpool.env | given).items()}
    assert seen.items() >= expected.items()
    assert [name for name in seen.keys() - expected if not name.startswith(b"TPOOL_")] == []


def test_a_job_runs_in_the_directory_and_with_the_umask_of_its_submitter(tpool):
    folder = tpool.work / os.fsdecode(b"odd \xff\n$name")
    folder.mkdir()
    outcome = tpool.ctl("run", "-c", "pwd -P; umask", cwd=folder, umask=0o027)
    assert outcome.stdout == os.fsencode(folder) + b"\n0027\n"


@pytest.mark.parametrize("size", [1, 32 << 10, (32 << 10) + 1, 3 << 20])
def test_binary_output_arrives_exactly_and_survives_a_crash(tpool, size):
    live = tpool.ctl("run", *job_command("fill-out", size, "fill-err", size // 2))
    assert (live.stdout, live.stderr) == (pattern(size), pattern(size // 2))
    tpool.restart(signal.SIGKILL)
    stored = tpool.ctl("await", "last")
    assert (stored.stdout, stored.stderr) == (live.stdout, live.stderr)


def test_a_missing_program_fails_the_job_with_path_and_cause(tpool):
    job = tpool.submit("/no/such/program")
    told = tpool.ctl("await", job, code=127).stderr
    assert b"/no/such/program" in told and b"No such file or directory" in told
    assert tpool.job(job).items() >= {"state": "failed", "unstarted": True}.items()


def test_a_deleted_directory_fails_the_job_with_path_and_cause(tpool):
    folder, trace = tpool.work / "gone", tpool.trace()
    folder.mkdir()
    job = tpool.submit("--hold", *trace.command(), cwd=folder)
    folder.rmdir()
    tpool.call("job.release", ids=[job])
    told = tpool.ctl("await", job, code=126).stderr
    assert bytes(folder) in told and b"No such file or directory" in told
    assert trace.jobs() == []


def test_cancel_leaves_no_process_of_the_job(tpool):
    gate = tpool.gate()
    job = tpool.submit(*job_command(
        "child", "gate", gate, "end",
        "child", "setsid", "gate", gate, "end",
        "child", "ignore", int(signal.SIGTERM), "gate", gate, "end",
        "child", "setsid", "close", "gate", gate, "end",
        "gate", gate))
    pids = gate.wait_arrived(5)
    tpool.ctl("cancel", "--grace", "200ms", job)
    assert not any(map(alive, pids))
    assert tpool.job(job)["state"] == "cancelled"


def test_workers_are_reused(tpool):
    parents = tpool.ctl("map", "-c", "echo $PPID", input="x\n" * 20).stdout.split()
    assert len(parents) == 20
    assert set(map(int, parents)) <= set(tpool.workers())
    assert len(tpool.workers()) == 2


def test_a_fixed_pool_runs_as_many_as_its_size(tpool):
    tpool.ctl("pool", "create", "three", "--type", "fixed", "--size", 3)
    gate = tpool.gate()
    jobs = [tpool.submit("-p", "three", *gate.command()) for _ in range(4)]
    gate.wait_arrived(3)
    assert [tpool.job(job)["state"] for job in jobs] == ["running"] * 3 + ["queued"]
    gate.release()
    tpool.ctl("await", *jobs)


def test_cpu_time_and_peak_memory_are_recorded(tpool):
    job = tpool.wait(tpool.submit(*job_command("touch", 40, "burn", 100)))
    assert 0.09 <= job["cpu_time"] < 20
    assert 40 << 20 <= job["peak_memory"] < 80 << 20
