"""Pools whose launcher is a plain program on this machine. tests/slurm has those with srun."""

import os
import shlex
import signal

import pytest
from support import alive, from_wire, job_command, pattern, processes, program, wait_until
from support.launchers import through
from support.pools import Pool, every_way
from support.tmux import Tmux


def behind(gate):
    return through(f'{shlex.join(gate.command())} && exec "$@"')


def parent(pid):
    return processes.look_up(pid).parent


def wait_no_workers(tpool):
    wait_until(lambda: not processes.running("tpoold-worker"), "every worker to leave")


@pytest.fixture
def pool(tpool):
    return Pool(tpool, size=1, launcher="env")


@every_way
def test_jobs_run_behind_the_launcher_on_one_reused_worker(tpool, way):
    pool = Pool(tpool, way, size=1, launcher="env SLURMD_NODENAME=far")
    first, second = (tpool.wait(pool.enqueue(["sh", "-c", "echo $PPID; exit 3"])) for _ in "12")
    assert (first["exit_code"], first["node"], first["worker"]) == (3, "far", "p-worker-1")
    assert first["stdout"] == second["stdout"] and first["cpu_time"] >= 0
    assert [parent(parent(int(first["stdout"])))] == pool.worker_pids()
    assert b"on far): idle" in tpool.ctl("pool", "show", "p").stdout


@pytest.mark.parametrize("launcher", [
    "env\n",
    "cd /; true && env",
    through('echo Welcome; printf "no newline"; echo warning >&2; exec "$@"'),
    through('"$@" | LC_ALL=C stdbuf -oL sed "s/^/0: /; s/$/\\r/; a noise"'),
    through('exec socat -t 9 - EXEC:"$*",pty'),
], ids=["newline", "list", "banner", "labels", "terminal"])
def test_bytes_stay_bytes(tpool, launcher):
    Pool(tpool, size=1, launcher=launcher)
    for size in (0, 1000, 32 << 10, (32 << 10) + 1, 3 << 20):
        done = tpool.ctl("run", "-p", "p", *job_command("fill-out", size, "fill-err", size // 2))
        assert (done.stdout, done.stderr) == (pattern(size), pattern(size // 2))
    data = pattern(300_000)
    assert tpool.ctl("run", "-p", "p", "-i", "cat", input=data).stdout == data


def test_a_launcher_that_starts_two_workers_runs_no_job_twice(tpool):
    os.mkfifo(tpool.home / "copy")
    pool = Pool(tpool, size=1,
                launcher=through('"$@" <copy & tee --output-error=warn-nopipe copy | "$@"'))
    trace = tpool.trace()
    jobs = [pool.enqueue(trace.command()) for _ in range(5)]
    assert [tpool.wait(job)["state"] for job in jobs] == ["succeeded"] * 5
    assert trace.jobs() == jobs


def test_a_job_has_its_submitters_environment_and_the_granted_gpus(instance):
    tpool = instance.start(env={"ROCR_VISIBLE_DEVICES": "daemon", "SECRET": "daemon"})
    Pool(tpool, size=1, launcher="env CUDA_VISIBLE_DEVICES=3 OTHER=launcher")
    for word in ("one", "two", "two"):
        printed = tpool.ctl("run", "-p", "p", "--env", "CUDA_VISIBLE_DEVICES=0",
                            *job_command("env"), env={"WORD": word}).stdout.decode()
        seen = dict(item.split("=", 1) for item in printed.split("\0")[:-1])
        assert (seen["WORD"], seen["CUDA_VISIBLE_DEVICES"], seen["TPOOL_POOL"]) == (word, "3", "p")
        assert not {"ROCR_VISIBLE_DEVICES", "SECRET", "OTHER"} & seen.keys()


def test_what_is_missing_on_the_node_is_named(tpool):
    pool = Pool(tpool, size=1, launcher="env SLURMD_NODENAME=far")
    result = tpool.wait(pool.enqueue(["/no/program"]))
    assert (result["exit_code"], result["reason"]) == (
        127, "cannot run '/no/program': No such file or directory (on far)")
    result = tpool.wait(pool.enqueue(["true"], cwd="/no/folder"))
    assert result["exit_code"] == 126 and "cannot enter '/no/folder'" in result["reason"]


def test_output_is_followed_live_and_a_cancel_ends_the_whole_tree(tpool, pool):
    gate = tpool.gate()
    job = pool.enqueue(job_command("out", "early", "child", "setsid", "gate", gate, "end",
                                   "gate", gate))
    follower = tpool.spawn_ctl("log", "-f", job)
    assert follower.stdout.read(5) == b"early"
    pids = gate.wait_arrived(2)
    tpool.ctl("cancel", job)
    result = tpool.wait(job)
    assert (result["state"], result["stdout"]) == ("cancelled", "early")
    assert not any(map(alive, pids)) and pool["largest"] == 1


def test_limits_signals_and_suspension(tpool, pool):
    assert tpool.wait(pool.held(timeout=0.1))["state"] == "timed-out"
    result = tpool.wait(pool.enqueue(["yes"], max_output=100_000))
    assert (result["state"], result["stdout_size"]) == ("failed", 100_000)
    job = pool.held()
    pool.expect(running=[job])
    tpool.call("job.suspend", ids=[job])
    wait_until(lambda: tpool.job(job).get("suspended"), "the job to stop")
    tpool.call("job.resume", ids=[job])
    tpool.ctl("signal", "USR1", job)
    assert tpool.wait(job)["signal"] == signal.SIGUSR1


def test_hooks_run_beside_the_job_and_are_logged_here(tpool):
    pool = Pool(tpool, size=1, launcher="env SLURMD_NODENAME=far",
                on_start="echo start $SLURMD_NODENAME", on_end="echo end $TPOOL_JOB_STATE")
    tpool.wait(pool.enqueue(["true"]))
    assert (tpool.dir / "hooks.log").read_text() == "start far\nend succeeded\n"


def test_a_warm_program_runs_beside_the_remote_worker(tpool):
    Pool(tpool, size=1, launcher="env", warm="python3 -m tpool.warm json")
    warm = tpool.wait(tpool.submit("-p", "p", "python3", "-c", "print(6 * 7)"))
    assert (warm["warm"], warm["stdout"]) == (True, "42\n")
    cold = tpool.wait(tpool.submit("-p", "p", "true"))
    assert not cold["warm"] and cold["cold_reason"]


def test_a_job_is_bound_only_to_a_worker_that_is_up(tpool):
    gate = tpool.gate()
    pool = Pool(tpool, core=0, max=3, eager=True,
                launcher=f"echo 'srun: job 17 queued' >&2; {behind(gate)}")
    jobs = [pool.enqueue(["true"]) for _ in range(2)]
    gate.wait_arrived(2)
    wait_until(lambda: all("message" in worker for worker in pool["worker_list"]), "messages")
    assert (pool["workers"], pool["pending"], pool["queued"], pool["active"]) == (2, 2, 2, 0)
    assert tpool.job(jobs[0])["reason"] == "waits for a worker to be launched: srun: job 17 queued"
    assert b"Slurm job 17): pending: srun" in tpool.ctl("pool", "show", "p").stdout
    gate.release()
    assert [tpool.wait(job)["state"] for job in jobs] == ["succeeded"] * 2
    assert pool["largest"] == 2


@pytest.mark.parametrize("how", ["cancel", "pause", "shutdown", "crash"])
def test_pending_workers_are_withdrawn(tpool, how):
    gate = tpool.gate()
    pool = Pool(tpool, size=2, launcher=behind(gate))
    jobs = [pool.enqueue(["true"]) for _ in range(3)]
    pids = gate.wait_arrived(2)
    {"cancel": lambda: tpool.call("job.cancel", ids=jobs), "pause": lambda: pool.call("pause"),
     "shutdown": lambda: tpool.ctl("shutdown"), "crash": tpool.kill}[how]()
    wait_no_workers(tpool)
    assert not any(map(alive, pids))


def test_an_idle_worker_is_given_back_and_a_prestarted_one_is_replaced(tpool):
    pool = Pool(tpool, core=0, max=1, keep_alive=0.05, launcher="env")
    tpool.wait(pool.enqueue(["true"]))
    wait_no_workers(tpool)
    pool.call("set", size=1, prestart=True)
    pool.wait_for("pending", 0)
    [relay] = pool.worker_pids()
    [remote] = set(processes.running("tpoold-worker")) - {relay}
    processes.end(remote, signal.SIGKILL)
    wait_until(lambda: pool.worker_pids() not in ([], [relay]), "another worker")


def test_launches_that_keep_failing_pause_the_pool(tpool):
    trace = tpool.trace()
    pool = Pool(tpool, size=3, launcher=through(
        shlex.join(trace.command("err", "no such\npartition \x1b[1m", "exit", 0))))
    jobs = [pool.enqueue(["true"]) for _ in range(3)]
    pool.wait_for("paused", True)
    assert pool["launch_error"] == "no such; partition  [1m" and 5 <= len(trace.pids()) <= 9
    assert "keeps failing: no such; partition" in tpool.job(jobs[0])["reason"]
    pool.call("set", launcher="env")
    pool.call("resume")
    assert [tpool.wait(job)["attempts"] for job in jobs] == [1, 1, 1]
    assert "launch_error" not in pool.call("get")


def test_a_new_launcher_replaces_the_workers(tpool):
    pool = Pool(tpool, size=1)
    job = pool.held()
    pool.expect(running=[job])
    for node in ("one", "two", None):
        pool.call("set", launcher=f"env SLURMD_NODENAME={node}" if node else "")
        pool.finish(job)
        assert tpool.wait(pool.enqueue(["true"])).get("node") == node


def test_bounded_queues_and_guests(tpool):
    pool = Pool(tpool, core=0, max=2, queue=0, on_full="caller-runs", launcher="env")
    jobs = pool.fill(3)
    pool.expect(running=jobs)
    assert pool["workers"] == 2 and all("node" in tpool.job(job) for job in jobs)


@pytest.mark.parametrize("ends_alone", [False, True])
def test_a_job_outlives_the_daemon(tpool, ends_alone):
    pool = Pool(tpool, size=1, launcher="env SLURMD_NODENAME=far")
    job = pool.held("fill-out", 100_000, "exit", 7)
    pool.expect(running=[job])
    tpool.kill()
    if ends_alone:
        pool.gates[job].release()
        wait_no_workers(tpool)
    tpool.start()
    assert tpool.job(job)["node"] == "far"
    pool.gates[job].release()
    assert tpool.ctl("await", job, code=7).stdout == pattern(100_000)
    assert pool.gates[job].jobs() == [job]
    assert tpool.wait(pool.enqueue(["true"]))["node"] == "far"


@pytest.mark.parametrize("victim, number", [
    ("remote", signal.SIGKILL), ("remote", signal.SIGTERM), ("launcher", signal.SIGKILL),
    ("relay", signal.SIGKILL), ("relay", signal.SIGTERM)])
def test_a_job_is_lost_with_any_part_of_its_worker(tpool, victim, number):
    pool = Pool(tpool, size=1, launcher=through('"$@"; exit 0'))
    gate = tpool.gate()
    job = pool.enqueue(job_command("out", "so far", "gate", gate))
    [pid] = gate.wait_arrived()
    wait_until(lambda: tpool.ctl("log", job).stdout, "its output")
    processes.end({"remote": parent(pid), "launcher": parent(parent(pid)),
                   "relay": pool.worker_pids()[0]}[victim], number)
    result = tpool.wait(job)
    assert (result["state"], from_wire(result["stdout"])) == ("lost", b"so far")
    assert not alive(pid)
    assert tpool.wait(pool.enqueue(["true"]))["state"] == "succeeded"


def test_a_worker_that_hears_nothing_ends_its_job(tpool):
    pool = Pool(tpool, size=1, launcher="env TPOOL_LINK_TIMEOUT=6s")
    assert tpool.wait(pool.enqueue(["sleep", "6.5"]))["state"] == "succeeded"
    job = pool.held(retries=1, backoff=0)
    [pid] = pool.gates[job].wait_arrived()
    [relay] = pool.worker_pids()
    processes.send(relay, signal.SIGSTOP)
    wait_until(lambda: not alive(pid), "the job to be ended")
    processes.send(relay, signal.SIGCONT)
    pool.finish(job)
    first = tpool.call("job.get", id=job, attempt=1)
    assert first["state"] == "lost" and "heard nothing through the launcher" in first["reason"]
    assert tpool.job(job)["state"] == "succeeded"


def test_refusals(tpool):
    def refusal(*args):
        return tpool.ctl(*args, code=125).stderr.decode()

    assert "cannot end in ';'" in refusal("pool", "create", "p", "--launcher", "srun ; ")
    assert "which last 1h" in refusal("pool", "create", "p", "--launcher", "srun -t 60",
                                      "--timeout", "2h")
    Pool(tpool, launcher="srun --time=1:00:00", paused=True)
    assert "limit of 1h does not fit" in refusal("submit", "-p", "p", "--timeout", "1h", "true")
    assert "srun --mem" in refusal("submit", "-p", "p", "--memory", "1G", "true")
    tpool.submit("-p", "p", "--timeout", "59m", "true")
    job = tpool.submit("--hold", "--timeout", "2h", "true")
    assert "does not fit" in refusal("set", job, "--to", "p")


def test_top_tells_pending_from_ready(tpool):
    gate = tpool.gate()
    pool = Pool(tpool, size=1, launcher=f"echo 'srun: job 17 queued' >&2; SLURMD_NODENAME=far "
                                        f"{behind(gate)}")
    pool.held()
    terminal = Tmux(tpool, program("tpctl"), "top")
    terminal.wait_for(r"p: 0 ready, 1 pending\n  p-worker-1 \(Slurm job 17\): pending: srun: job")
    gate.release()
    terminal.wait_for(r"p: 1 ready, 0 pending\n  p-worker-1 \(on far\): job 1")
