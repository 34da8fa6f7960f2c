"""Pools on a real Slurm cluster, a new one for each test. Run them with ./dev slurm."""

import signal
import subprocess

import pytest
from e2e.test_launcher_users import account
from e2e.test_users import Site
from support import alive, job_command, pattern, processes, wait_until
from support.cluster import CPUS, NODES, Cluster
from support.launchers import for_anyone
from support.pools import Pool


@pytest.fixture
def cluster(scratch):
    cluster = Cluster(scratch / "slurm")
    yield cluster
    print(cluster.log())
    for daemon in cluster.daemons.values():
        daemon.poll()


@pytest.fixture
def tpool(cluster, instance):
    instance.env |= cluster.env
    return instance.start()


def running_job(pool, **fields):
    """Its id, its pid and the pid of its remote worker."""
    job = pool.held(**fields)
    [pid] = pool.gates[job].wait_arrived()
    return job, pid, processes.look_up(pid).parent


def fill_the_cluster(tpool, cluster):
    blocker = tpool.spawn("srun", f"--nodes={len(NODES)}", "--exclusive", "cat",
                          stdin=subprocess.PIPE)
    wait_until(lambda: list(cluster.allocations().values()) == ["RUNNING"], "the cluster to fill")
    return blocker


def test_many_jobs_spread_over_both_nodes_with_exact_output(tpool, cluster):
    pool = Pool(tpool, "tpctl", core=0, max=20, eager=True, keep_alive="1s",
                launcher=f"srun --time 60 --cpus-per-task {CPUS // 2}")
    items = "".join(f"item {number}\n" for number in range(2000))
    assert tpool.ctl("map", "-p", "p", "echo", input=items).stdout.decode() == items
    jobs = tpool.ctl_json("list", "--all", "--json")
    assert len(jobs) == 2000 and {job["node"] for job in jobs} == set(NODES)
    assert {job["attempts"] for job in jobs} == {1}
    cluster.wait_empty()
    assert pool["workers"] == 0


@pytest.mark.parametrize("options", ["", "--unbuffered", "--label", "--verbose", "--nodes 2",
                                     "--ntasks 3 --label", "--chdir /no/folder"])
def test_bytes_stay_bytes(tpool, options):
    Pool(tpool, size=1, launcher=f"srun {options}")
    trace = tpool.trace()
    sizes = (0, 3, 4096, 5 << 20)
    for size in sizes:
        done = tpool.ctl("run", "-p", "p", *trace.command("fill-out", size, "fill-err", size // 2))
        assert (done.stdout, done.stderr) == (pattern(size), pattern(size // 2))
    assert len(trace.jobs()) == len(sizes)
    data = pattern(300_000)
    assert tpool.ctl("run", "-p", "p", "-i", "cat", input=data).stdout == data


def test_a_task_that_leaves_late_does_not_stall_the_link(tpool):
    late = """sh -c '[ $SLURM_PROCID = 0 ] || sleep 1; exec "$@"' task"""
    Pool(tpool, size=1, launcher=f"srun --ntasks 2 {late}")
    data = pattern(5 << 20)
    assert tpool.ctl("run", "-p", "p", "-i", "cat", input=data).stdout == data
    assert b"STDINMODE" not in tpool.ctl("run", "-p", "p", "env").stdout


def test_following_cancelling_and_time_limits(tpool):
    pool = Pool(tpool, size=1, launcher="srun")
    gate = tpool.gate()
    job = pool.enqueue(job_command("out", "early", "gate", gate))
    assert tpool.spawn_ctl("log", "-f", job).stdout.read(5) == b"early"
    [pid] = gate.wait_arrived()
    tpool.ctl("cancel", job)
    assert tpool.job(job)["state"] == "cancelled" and not alive(pid)
    assert tpool.wait(pool.held(timeout=0.1))["state"] == "timed-out"
    result = tpool.wait(pool.enqueue(["true"], cwd="/no/folder"))
    assert result["reason"] == "cannot enter '/no/folder': No such file or directory (on n1)"


def test_the_gpus_that_slurm_grants_win(tpool):
    pool = Pool(tpool, size=2, launcher="srun --nodelist n2 --gres gpu:1")
    gate = tpool.gate()
    jobs = [tpool.submit("-p", "p", "--env", "CUDA_VISIBLE_DEVICES=7", "sh", "-c",
                         'echo $CUDA_VISIBLE_DEVICES $SLURM_JOB_ID; "$@"', "sh", *gate.command())
            for _ in range(2)]
    gate.wait_arrived(2)
    gate.release()
    gpus, allocations = zip(*(tpool.wait(job)["stdout"].split() for job in jobs))
    assert sorted(gpus) == ["0", "1"]
    assert set(allocations) == {worker["allocation"] for worker in pool["worker_list"]}


def test_a_warm_pool(tpool):
    Pool(tpool, size=1, launcher="srun", warm="python3 -m tpool.warm json")
    text = "import os; print(os.environ['SLURMD_NODENAME'])"
    for result in [tpool.wait(tpool.submit("-p", "p", "python3", "-c", text)) for _ in range(2)]:
        assert (result["warm"], result["stdout"]) == (True, result["node"] + "\n")


def test_each_user_of_a_shared_daemon_has_allocations_of_their_own(cluster, instance, scratch):
    site = Site(instance, scratch)
    launcher = for_anyone(scratch, f"env SLURM_CONF={cluster.env['SLURM_CONF']} srun")
    site.pool = site.make_pool(size=2, launcher=launcher)
    for name in ("daemon", "bin", "daemon"):
        result = account(site, name).sh("id -un")
        assert result["stdout"] == cluster.run("squeue", "-h", "-o", "%u", "-j",
                                               result["allocation"]) == f"{name}\n"
    site.close()
    cluster.wait_empty()


def test_pending_allocations_are_shown_and_withdrawn(tpool, cluster):
    blocker = fill_the_cluster(tpool, cluster)
    pool = Pool(tpool, core=0, max=3, eager=True, launcher="srun")
    jobs = [pool.enqueue(["true"]) for _ in range(5)]
    wait_until(lambda: all("allocation" in worker for worker in pool["worker_list"]), "job ids")
    assert {worker["allocation"] for worker in pool["worker_list"]} == {
        job for job, state in cluster.allocations().items() if state == "PENDING"}
    assert (pool["pending"], pool["queued"]) == (3, 5)
    assert b"): pending: srun: job" in tpool.ctl("pool", "show", "p").stdout
    tpool.call("job.cancel", ids=jobs[1:])
    wait_until(lambda: len(cluster.allocations()) == 2, "two to be withdrawn")
    tpool.finish(blocker)
    assert tpool.wait(jobs[0])["state"] == "succeeded"


@pytest.mark.parametrize("full", [False, True])
def test_launches_that_are_withdrawn_at_any_moment_leave_nothing(tpool, cluster, full):
    if full:
        fill_the_cluster(tpool, cluster)
    pool = Pool(tpool, core=0, max=4, eager=True, keep_alive=0, launcher="srun")
    for polls in range(60):
        job = pool.enqueue(["true"])
        for _ in range(polls):
            tpool.job(job)
        tpool.call("job.cancel", ids=[job])
    wait_until(lambda: not tpool.workers(), "every launcher to end")
    wait_until(lambda: len(cluster.allocations()) == full, "every allocation to be given back")


def test_launches_that_keep_failing_pause_the_pool_with_slurms_message(tpool):
    pool = Pool(tpool, size=2, launcher="srun --partition nowhere")
    job = pool.enqueue(["true"])
    pool.wait_for("paused", True)
    assert b"invalid partition specified: nowhere" in tpool.ctl("pool", "show", "p").stdout
    assert "Invalid partition name" in tpool.job(job)["reason"]


def test_a_job_outlives_the_daemon_and_nothing_outlives_a_shutdown(tpool, cluster):
    pool = Pool(tpool, size=2, launcher="srun --time 10")
    job = pool.held("fill-out", 100_000, "exit", 7)
    pool.expect(running=[job])
    before = pool["worker_list"]
    tpool.restart(signal.SIGKILL)
    assert pool["worker_list"] == [
        before[0] | {"allocation_ends": pytest.approx(before[0]["allocation_ends"], abs=1)}]
    pool.gates[job].release()
    assert tpool.ctl("await", job, code=7).stdout == pattern(100_000)
    pool.expect(running=pool.fill(2))
    tpool.ctl("shutdown", "--now")
    cluster.wait_empty()


def test_scancel_makes_a_job_lost_or_retries_it(tpool, cluster):
    pool = Pool(tpool, size=2, launcher="srun")
    plain, pid, _ = running_job(pool)
    retried, _, _ = running_job(pool, retries=1, backoff=0)
    cluster.run("scancel", *cluster.allocations())
    result = tpool.wait(plain)
    assert result["state"] == "lost" and "CANCELLED" in result["reason"] and not alive(pid)
    pool.gates[retried].wait_arrived(2)
    pool.finish(retried)
    assert (tpool.job(retried)["state"], tpool.job(retried)["attempts"]) == ("succeeded", 2)


def test_a_dead_node_makes_a_job_lost_and_the_next_runs_on_the_other(tpool, cluster):
    pool = Pool(tpool, size=1, launcher="srun")
    job, pid, worker = running_job(pool)
    node = tpool.job(job)["node"]
    cluster.kill_node(node, worker)
    wait_until(lambda: not alive(pid), "the worker that is cut off to end its job")
    wait_until(lambda: tpool.job(job)["state"] == "lost", "the job to be lost", timeout=90)
    assert f"its worker on {node} is gone" in tpool.job(job)["reason"]
    after = tpool.wait(pool.enqueue(["true"]))
    assert after["state"] == "succeeded" and after["node"] != node


@pytest.mark.parametrize("victim", ["srun", "relay"])
def test_a_worker_that_is_cut_off_ends_its_job(tpool, cluster, victim):
    pool = Pool(tpool, size=1, launcher="srun")
    job, pid, _ = running_job(pool)
    [relay] = pool.worker_pids()
    [srun] = [each for each in processes.running("srun")
              if processes.program_name(processes.look_up(each).parent) != "srun"]
    processes.end(srun if victim == "srun" else relay, signal.SIGKILL)
    assert tpool.wait(job)["state"] == "lost"
    wait_until(lambda: not alive(pid), "the job to be ended")
    cluster.wait_empty()


def test_the_end_of_an_allocation_makes_a_job_lost(tpool):
    pool = Pool(tpool, size=1, launcher="srun --time 1")
    job, pid, _ = running_job(pool)
    wait_until(lambda: tpool.job(job)["state"] != "running", "the allocation to end", timeout=150)
    result = tpool.job(job)
    assert result["state"] == "lost" and "TIME LIMIT" in result["reason"] and not alive(pid)


def test_a_worker_takes_only_jobs_that_fit_its_allocation(tpool):
    pool = Pool(tpool, size=1, launcher="srun --partition short")

    def allocation_of(*argv, **fields):
        result = tpool.wait(pool.enqueue(list(argv), **fields))
        assert result["state"] == "succeeded"
        return result["allocation"]

    too_long = tpool.wait(pool.enqueue(["true"], timeout=3600))
    assert too_long["state"] == "discarded" and "does not fit" in too_long["reason"]
    assert "does not fit" in str(tpool.rpc.error("job.submit", argv=["true"], pool="p", timeout=61))
    first = allocation_of("sleep", "19")
    assert allocation_of("true", timeout=10) == first
    second = allocation_of("sleep", "11")
    assert second != first
    assert allocation_of("true", timeout=45) != second


def test_an_idle_worker_leaves_before_its_allocation_ends(tpool, cluster):
    pool = Pool(tpool, size=1, launcher="srun --time 1")
    allocation = tpool.wait(pool.enqueue(["true"]))["allocation"]
    wait_until(lambda: not pool["workers"], "the worker to leave", timeout=90)
    cluster.wait_empty()
    assert "JobState=COMPLETED" in cluster.run("scontrol", "show", "job", allocation)
