"""submit, run, await, log, and the verbs that change jobs."""

import signal
import sys
import subprocess

import pytest

from support import alive, job_command, pattern, wait_until


def finished(tpool, *steps, **fields):
    job = tpool.enqueue(job_command(*steps), **fields)
    tpool.wait(job)
    return job


@pytest.mark.parametrize("verb", ["run", "await"])
@pytest.mark.parametrize("line, code, said", [
    (["-c", "exit 7"], 7, None),
    (["-c", "kill -SEGV $$"], 139, b"SEGV"),
    (["/no/such/program"], 127, b"/no/such/program"),
    (["--cwd", "/no/such/folder", "true"], 126, b"/no/such/folder"),
    (["--timeout", "20ms", "sleep", "100"], 124, b"timed-out"),
])
def test_a_code_that_is_not_the_jobs_own_comes_with_a_line(tpool, verb, line, code, said):
    done = tpool.ctl(verb, *(line if verb == "run" else [tpool.submit(*line)]), code=code)
    assert done.stderr.count(b"\n") == 1 and said in done.stderr if said else not done.stderr


def test_run_passes_output_on_while_the_job_runs(tpool):
    gate = tpool.gate()
    run = tpool.spawn_ctl("run", *job_command("out", "a\n", "err", "b\n", "gate", gate, "out", "c"))
    assert (run.stdout.readline(), run.stderr.readline()) == (b"a\n", b"b\n")
    gate.release()
    assert tpool.finish(run).stdout == b"c"


def test_run_shows_every_attempt_and_await_the_last(tpool):
    text = 'echo $TPOOL_ATTEMPT; test $TPOOL_ATTEMPT = 3'
    assert tpool.ctl("run", "--retries=5", "--backoff=1ms", "-c", text).stdout == b"1\n2\n3\n"
    assert tpool.ctl("await", "last").stdout == tpool.ctl("log", "last").stdout == b"3\n"
    assert tpool.ctl("log", "--attempt", 2, "last").stdout == b"2\n"


def test_run_ends_when_its_job_is_cancelled_between_attempts(tpool):
    run = tpool.spawn_ctl("run", "--retries=1", "--backoff=1h", "-c", "echo once; false")
    assert run.stdout.readline() == b"once\n"
    tpool.wait_state(1, "waiting")
    tpool.ctl("cancel", 1)
    assert tpool.finish(run, 123).stdout == b""


@pytest.mark.parametrize("size", [0, 5, 3_000_000])
def test_run_forwards_stdin(tpool, size):
    assert tpool.ctl("run", "-i", "cat", input=pattern(size)).stdout == pattern(size)


def test_run_stops_forwarding_when_the_job_stops_reading(tpool):
    assert tpool.sh("yes | tpctl run -i head -n2").stdout == b"y\ny\n"


def test_run_with_input_rides_through_a_crash(tpool):
    run = tpool.spawn_ctl("run", "-i", "cat", stdin=subprocess.PIPE)
    for line in (b"one\n", b"two\n", b"three\n"):
        run.stdin.write(line)
        run.stdin.flush()
        assert run.stdout.readline() == line
        tpool.kill()
    assert tpool.finish(run, input=b"four").stdout == b"four"


@pytest.mark.parametrize("verb", [["run"], ["map", "--range=1-1"]])
def test_forget_still_prints_the_output(tpool, verb):
    assert tpool.ctl(*verb, "--forget", "-c", "seq 50000").stdout.endswith(b"\n50000\n")
    assert tpool.ctl("list", "--all", "--json").stdout == b""


def test_ctrl_c_cancels_a_run_and_shows_its_last_words(tpool):
    run = tpool.spawn_ctl("run", "-c", "trap 'echo bye; exit' TERM; echo hi; sleep 100 & wait")
    assert run.stdout.readline() == b"hi\n"
    run.send_signal(signal.SIGINT)
    assert tpool.finish(run, -signal.SIGINT).stdout == b"bye\n"
    assert tpool.job(1)["state"] == "cancelled"


def test_a_closed_reader_cancels_a_run(tpool):
    assert tpool.sh("tpctl run -c 'while echo y; do :; done' | head -n1").stdout == b"y\n"
    assert tpool.job(1)["state"] == "cancelled"


@pytest.mark.parametrize("verb, number", [("run", signal.SIGHUP), ("await", signal.SIGINT)])
def test_a_lost_terminal_or_an_interrupted_await_leaves_the_job(tpool, verb, number):
    gate = tpool.gate()
    words = gate.command() if verb == "run" else [tpool.enqueue(gate.command())]
    client = tpool.spawn_ctl(verb, *words)
    gate.wait_arrived()
    client.send_signal(number)
    tpool.finish(client, -number)
    gate.release()
    assert tpool.wait(1)["state"] == "succeeded"


def test_await_takes_ids_ranges_and_last_in_the_order_named(tpool):
    for number in range(1, 6):
        finished(tpool, "out", number, "exit", number if number in (2, 4) else 0)
    assert tpool.ctl("await", "last", "3-4,1\n", "1-99", code=4).stdout == b"53412"
    assert tpool.ctl("wait", "--all", code=2).stdout == b"12345"
    assert tpool.ctl("await", "-q", 4, 2, code=4).stdout == b""
    assert tpool.ctl("await", "2-5", "--state=succeeded").stdout == b"35"
    assert [job["stdout"] for job in tpool.ctl_json("await", "--json", 3, 1)] == ["3", "1"]


def test_after_takes_ranges_last_and_names(tpool):
    for name in "abcd":
        tpool.submit("--hold", "--name", name, "true")
    job = tpool.submit("--after", "1-2", "--after", "last", "--after-any", "c", "true")
    assert (tpool.job(job)["after"], tpool.job(job)["after_any"]) == ([1, 2, 4], [3])


def test_submit_json_prints_the_job(tpool):
    [job] = tpool.ctl_json("submit", "--json", "--hold", "true")
    assert (job["id"], job["state"], job["argv"]) == (1, "waiting", ["true"])


def test_log_keeps_the_streams_apart(tpool):
    job = finished(tpool, "fill-out", 700_000, "fill-err", 300_000)
    for flags, out, err in (([], 700_000, 300_000), (["--stdout"], 700_000, 0),
                            (["--stderr"], 0, 300_000)):
        done = tpool.ctl("log", *flags, job)
        assert (done.stdout, done.stderr) == (pattern(out), pattern(err))


@pytest.mark.parametrize("text", ["seq 200000", "printf 'a\\n\\nb'", "true", "echo"])
def test_log_tail_agrees_with_tail(tpool, text):
    tpool.ctl("run", "-c", text)
    for lines in (0, 1, 2, 100_000, 300_000):
        assert tpool.ctl("log", "--tail", lines, 1).stdout == (
            tpool.sh(f"{text} | tail -n {lines}").stdout)


def test_log_follows_a_job_from_before_its_start_and_through_a_restart(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(job_command("out", "a\n", "gate", gate, "out", "b\n", "exit", 1), hold=True)
    assert tpool.ctl("log", job).stdout == b""
    log = tpool.spawn_ctl("log", "-f", job)
    tpool.ctl("release", job)
    assert log.stdout.readline() == b"a\n"
    tpool.restart()
    gate.release()
    assert tpool.finish(log).stdout == b"b\n"


def test_hold_set_and_release(tpool):
    tpool.ctl("pool", "pause", "default")
    tpool.ctl("pool", "create", "other")
    job = tpool.submit("-c", "echo $TPOOL_POOL")
    tpool.ctl("hold", job)
    tpool.ctl("set", "--priority", "-3", "--to", "other", job)
    assert (tpool.job(job)["state"], tpool.job(job)["priority"]) == ("waiting", -3)
    assert tpool.ctl_json("release", "--json", "--all")[0]["changed"] == [job]
    assert tpool.ctl("await", job).stdout == b"other\n"
    assert b"already finished" in tpool.ctl("hold", job, code=125).stderr
    assert b"already finished" in tpool.ctl("cancel", job).stderr


def test_suspend_resume_and_signal(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(gate.command())
    [pid] = gate.wait_arrived()

    def is_stopped():
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(") ")[2][0] == "T"

    tpool.ctl("suspend", job)
    wait_until(is_stopped, "the job to stop")
    assert b"suspended" in tpool.ctl("status", job).stdout
    tpool.ctl("resume", job)
    wait_until(lambda: not is_stopped(), "the job to go on")
    tpool.ctl("signal", "sigusr1", job)
    tpool.ctl("await", job, code=128 + signal.SIGUSR1)
    assert not alive(pid)


def test_retry_and_clean(tpool):
    finished(tpool)
    finished(tpool, "exit", 1)
    assert tpool.ctl("retry", "--state", "failed").stdout == b"3\n"
    assert tpool.wait(3)["retry_of"] == 2
    held = tpool.submit("--hold", "true")
    tpool.ctl("clean", held, code=125)
    tpool.ctl("clean", "--all")
    assert [job["id"] for job in tpool.ctl_json("list", "--json", "--all")] == [held]


def test_shutdown_returns_when_the_daemon_has_left_and_starts_none(tpool):
    held = tpool.submit("--hold", "true")
    tpool.ctl("shutdown")
    assert not tpool.socket.exists()
    assert b"no daemon" in tpool.ctl("shutdown").stderr and not tpool.socket.exists()
    tpool.ctl("shutdown", "--now")
    assert not tpool.socket.exists()
    tpool.ctl("await", held, code=123)


def test_shell_text_given_as_a_program_gets_a_hint(tpool):
    assert b"use -c" in tpool.ctl("run", "echo hi", code=127).stderr
    assert b"use -c" not in tpool.ctl("run", "no-such-program", code=127).stderr


def test_log_refuses_an_attempt_that_there_has_not_been(tpool):
    tpool.ctl("run", "echo", "once")
    assert tpool.ctl("log", "--attempt=1", "last").stdout == b"once\n"
    assert b"no attempt 2" in tpool.ctl("log", "--attempt=2", "last", code=125).stderr


@pytest.mark.parametrize("output", ["| cat >copy", ">copy", ">>copy"])
def test_a_long_log_and_its_tail_reach_any_kind_of_output(tpool, output):
    lines = [b"%d\n" % number for number in range(1, 150001)]
    tpool.wait(tpool.enqueue(["seq", "150000"]))
    tpool.sh(f"{{ tpctl log 1; tpctl log -n 100000 1; tpctl log -n 1 1; }} {output}")
    assert (tpool.work / "copy").read_bytes() == b"".join(lines + lines[-100000:] + lines[-1:])


def test_a_signal_reaches_what_a_thread_started_in_another_session(tpool):
    gate = tpool.gate()
    script = ("import subprocess, sys, threading; threading.Thread(target=lambda: print("
              "subprocess.call(sys.argv[1:], start_new_session=True))).start()")
    job = tpool.submit("--", "sh", "-c", 'trap "" USR1; exec "$@"', "sh", sys.executable, "-c",
                       script, "env", "--default-signal=USR1", *gate.command())
    gate.wait_arrived()
    tpool.ctl("signal", "USR1", job)
    assert int(tpool.ctl("await", job).stdout) == -signal.SIGUSR1
