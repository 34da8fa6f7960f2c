"""How a worker starts, watches and ends one job."""

import os
import signal
from pathlib import Path

import pytest
from support import alive, from_wire, job_command, pattern, wait_until


def environment_of(result):
    return dict(item.split(b"=", 1) for item in from_wire(result["stdout"]).split(b"\0")[:-1])


def wait_reason(tpool, job, text):
    wait_until(lambda: text in (tpool.job(job)["reason"] or ""), f"the reason '{text}'")


def script(tpool, name, text, mode=0o755):
    path = tpool.work / name
    path.write_bytes(text)
    path.chmod(mode)
    return path


def test_a_job_inherits_no_descriptor_signal_setting_or_raised_limit(instance):
    instance.start(under=["sh", "-c", 'trap "" HUP USR1; ulimit -Sn 500; exec "$@" 9<&0', "sh"])

    def output(*argv):
        return instance.wait(instance.enqueue(list(argv)))["stdout"].split()

    assert output("sh", "-c", "ls /proc/$$/fd; ulimit -Sn") == ["0", "1", "2", "500"]
    assert output("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status")[1::2] == ["0" * 16] * 2
    assert output("readlink", "/proc/self/fd/0") == ["/dev/null"]


def test_variables_are_layered_and_tpools_own_win(instance):
    instance.start(config="resources: {gpu: [3, 5], slot: [a], big-disk: [d]}\n"
                          "pools: {p: {env: {A: pool, B: pool}}}\n")
    job = instance.enqueue(
        job_command("env"), pool="p", need=["gpu=2", "slot", "big-disk"],
        env={"A": "base", "AB": "base", "TPOOL_SOCKET": "/elsewhere"},
        set_env={"B": "job", "TPOOL_JOB_ID": "x"})
    seen = environment_of(instance.wait(job))
    wanted = {"A": "pool", "AB": "base", "B": "job", "TPOOL_JOB_ID": str(job), "TPOOL_SLOT": "0",
              "TPOOL_GPU": "3,5", "CUDA_VISIBLE_DEVICES": "3,5", "TPOOL_BIG_DISK": "d"}
    assert {name: seen[name.encode()].decode() for name in wanted} == wanted
    assert b"TPOOL_SOCKET" not in seen


def test_a_worker_follows_changes_of_the_environment(tpool):
    tpool.call("pool.set", name="default", size=1)
    for env in ({"A": "1"}, {"A": "1"}, {}, {"A": "2"}):
        seen = environment_of(tpool.wait(tpool.enqueue(job_command("env"), env=env)))
        assert seen.get(b"A", b"").decode() == env.get("A", "")


def test_the_jobs_own_path_is_searched_and_a_bare_script_runs(tpool):
    script(tpool, "greet", b'echo "$#"\n')
    job = tpool.enqueue(["greet"] + ["x"] * 50000, env={"PATH": f"/nowhere:{tpool.work}"})
    assert tpool.wait(job)["stdout"] == "50000\n"


@pytest.mark.parametrize("text, mode, code, cause", [
    (b"#!/bin/sh\n", 0o644, 126, "Permission denied"),
    (b"#!/bin/sh\r\necho\r\n", 0o755, 127, "interpreter is missing"),
])
def test_a_program_that_cannot_run_says_why(tpool, text, mode, code, cause):
    path = script(tpool, "program", text, mode)
    result = tpool.wait(tpool.enqueue([str(path)]))
    assert (result["state"], result["exit_code"], result["unstarted"]) == ("failed", code, True)
    assert str(path) in result["reason"] and cause in result["reason"]


def test_stdin_from_a_file_or_its_absence(tpool):
    path = script(tpool, "input", b"from a file")
    assert tpool.wait(tpool.enqueue(["cat"], stdin=str(path)))["stdout"] == "from a file"
    result = tpool.wait(tpool.enqueue(["cat"], stdin="/no/such/input"))
    assert result["exit_code"] == 126 and "/no/such/input" in result["reason"]


def test_a_job_that_hangs_before_its_exec_can_be_ended_or_go_on(tpool):
    fifo = tpool.work / "fifo"
    os.mkfifo(fifo)
    assert tpool.wait(tpool.enqueue(["cat"], stdin=str(fifo), timeout=0.2))["state"] == "timed-out"
    job = tpool.enqueue(["cat"], stdin=str(fifo))
    fifo.write_text("at last")
    assert tpool.wait(job)["stdout"] == "at last"


def test_input_larger_than_a_pipe_arrives_whole(tpool):
    data = pattern(1 << 20)
    assert tpool.ctl("run", "-i", "cat", input=data).stdout == data


def test_a_terminal_merges_the_streams_and_changes_no_byte(tpool):
    job = tpool.enqueue(["sh", "-c", 'test -t 1 && test -t 2 && exec "$@"', "sh",
                         *job_command("fill-out", 100000, "err", "end\n")], tty=True)
    result = tpool.ctl("await", job)
    assert (result.stdout, result.stderr) == (pattern(100000) + b"end\n", b"")


@pytest.mark.parametrize("limit", [10, 100000])
def test_max_output_keeps_the_start_and_fails_the_job(tpool, limit):
    assert tpool.wait(tpool.enqueue(job_command("fill-out", limit), max_output=limit))[
        "state"] == "succeeded"
    job = tpool.enqueue(["yes"], max_output=limit)
    result = tpool.wait(job)
    assert result["state"] == "failed" and "output limit" in result["reason"]
    assert tpool.ctl("log", job).stdout == b"y\n" * (limit // 2)


def test_small_output_is_a_file_only_while_the_job_runs(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(job_command("out", "early", "gate", gate))
    wait_until(lambda: list(tpool.dir.glob("output/*/*")), "the output's file")
    gate.release()
    assert tpool.wait(job)["stdout"] == "early"
    wait_until(lambda: not list(tpool.dir.glob("output/*/*")), "the file to go")


def test_a_child_that_holds_the_output_is_named_and_waited_for(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(job_command("child", "gate", gate, "out", "late", "end"))
    [child] = gate.wait_arrived()
    wait_reason(tpool, job, f"testjob (pid {child})")
    gate.release()
    result = tpool.wait(job)
    assert (result["state"], result["stdout"]) == ("succeeded", "late")


def test_a_detached_child_is_no_part_of_a_later_job(tpool):
    tpool.call("pool.set", name="default", size=1)
    gate = tpool.gate()
    first = tpool.wait(tpool.enqueue(job_command("child", "setsid", "close", "gate", gate, "end")))
    [child] = gate.wait_arrived()
    second = tpool.wait(tpool.enqueue(gate.command(), timeout=0.1))
    assert (first["state"], second["state"]) == ("succeeded", "timed-out")
    assert first["worker"] != second["worker"] and alive(child)


def test_kill_leftovers_keeps_the_commands_own_result(tpool):
    children, parent = tpool.gate(), tpool.gate()
    job = tpool.enqueue(job_command("child", "gate", children, "end",
                                    "child", "setsid", "close", "gate", children, "end",
                                    "gate", parent, "out", "done"), kill_leftovers=True)
    pids = children.wait_arrived(2)
    parent.release()
    result = tpool.wait(job)
    assert (result["state"], result["stdout"]) == ("succeeded", "done")
    assert not any(map(alive, pids))


def test_a_suspended_job_gets_its_term_and_may_clean_up(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(["sh", "-c", 'trap "echo tidy; exit" TERM; "$@" & wait', "sh",
                         *gate.command()])
    [pid] = gate.wait_arrived()
    tpool.call("job.suspend", ids=[job])
    wait_until(lambda: ") T " in Path(f"/proc/{pid}/stat").read_text(), "the job to stop")
    tpool.call("job.cancel", ids=[job], grace=3600)
    result = tpool.wait(job)
    assert (result["state"], result["stdout"]) == ("cancelled", "tidy\n")


def test_a_time_limit_stands_still_while_the_job_is_suspended(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(gate.command(), timeout=5)
    gate.wait_arrived()
    tpool.call("job.suspend", ids=[job])
    tpool.wait(tpool.enqueue(gate.command(), timeout=5))
    assert tpool.job(job)["state"] == "running"
    tpool.call("job.resume", ids=[job])
    assert tpool.wait(job)["state"] == "timed-out"


def test_a_job_that_someone_terminates_has_failed_and_is_not_lost(tpool):
    result = tpool.wait(tpool.enqueue(job_command("raise", int(signal.SIGTERM))))
    assert (result["state"], result["reason"]) == ("failed", "killed by SIGTERM")
    # For this long the worker waits for a signal of its own, as a system shutdown would bring.
    assert result["ended"] - result["started"] >= 0.099


def test_results_that_fill_the_journal_all_arrive_and_it_does_not_grow(tpool):
    size = 32 << 10
    jobs = tpool.call("job.submit_many", jobs=[{}] * 40, shared={
        "argv": job_command("fill-out", size, "fill-err", size)})["ids"]
    for result in map(tpool.wait, jobs):
        assert from_wire(result["stdout"]) == from_wire(result["stderr"]) == pattern(size)
    assert {path.stat().st_size for path in tpool.dir.glob("workers/*.journal")} == {256 << 10}
