"""A daemon that is out of descriptors, processes or memory."""

import os
import resource
from pathlib import Path

import pytest
from support import RpcError, program, wait_until

from .prefix import install_programs

NOBODY = 65534


def limit(pid, kind, soft):
    """Returns the limit that it had."""
    before, hard = resource.prlimit(pid, kind)
    resource.prlimit(pid, kind, (soft, hard))
    return before


def lowest_free_descriptor(pid):
    used = set(map(int, os.listdir(f"/proc/{pid}/fd")))
    return min(set(range(len(used) + 1)) - used)


@pytest.mark.parametrize("spare", range(4))
def test_without_descriptors_jobs_wait_and_clients_are_told(tpool, spare):
    """Starting a worker takes several, and each number fails at another step."""
    trace = tpool.trace()
    job = tpool.enqueue(trace.command("out", "ran"), hold=True)
    daemon = tpool.daemon.pid
    usual = limit(daemon, resource.RLIMIT_NOFILE, lowest_free_descriptor(daemon) + spare)
    crowd = []
    with pytest.raises((RpcError, ConnectionError)):
        for _ in range(10):
            crowd.append(tpool.connect())
            crowd[-1].call("daemon.info")
    assert b"out of file descriptors" in tpool.ctl("list", code=125).stderr
    for connection in crowd:
        connection.close()
    tpool.call("job.release", ids=[job])
    if spare < 3:
        wait_until(lambda: "Too many open files" in (tpool.job(job)["reason"] or ""), "the reason")
    limit(daemon, resource.RLIMIT_NOFILE, usual)
    assert tpool.wait(job)["stdout"] == "ran" and trace.jobs() == [job]


def test_without_processes_jobs_wait_and_say_why(instance):
    programs = install_programs(instance.root / "bin")
    user = {}
    if os.geteuid() == 0:
        # The limit does not bind root.
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        instance.root.parent.chmod(0o755)
        os.chown(instance.root, NOBODY, NOBODY)

    def ctl(*args, **options):
        return instance.run(programs / "tpctl", *args, **user, **options).stdout

    # LeakSanitizer needs a thread of its own.
    refusal = instance.run("prlimit", "--nproc=1", programs / "tpoold", code=1, **user,
                           env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert b"Resource temporarily unavailable" in refusal.stderr
    ctl("pool", "set", "default", "--size", 1)
    usual, hard = resource.getrlimit(resource.RLIMIT_NPROC)

    def starve(pid):
        instance.run("prlimit", "--pid", pid, f"--nproc=1:{hard}", **user)
        job = int(ctl("submit", "--", "echo", "ran"))
        wait_until(lambda: b"temporarily unavailable" in ctl("status", job), "the reason")
        return job

    def relieve(pid, job):
        instance.run("prlimit", "--pid", pid, f"--nproc={usual}:{hard}", **user)
        assert ctl("await", job) == b"ran\n"

    relieve(instance.pid(), starve(instance.pid()))
    [worker] = instance.workers()
    cancelled = starve(worker)
    ctl("cancel", cancelled)
    assert ctl("await", cancelled, code=123) == b""
    relieve(worker, starve(worker))


def test_a_daemon_that_runs_out_of_memory_loses_nothing(tpool):
    if b"libasan" in program("tpoold").read_bytes():
        pytest.skip("ASan has reserved its address space before any limit can be set")
    gate = tpool.gate()
    client = tpool.spawn_ctl("run", "--", *gate.command("out", "whole"))
    gate.wait_arrived()
    pages = int(Path(f"/proc/{tpool.daemon.pid}/statm").read_text().split()[0])
    limit(tpool.daemon.pid, resource.RLIMIT_AS, pages * resource.getpagesize() + (1 << 20))
    accepted = []
    with pytest.raises(ConnectionError):
        for count in (1 << power for power in range(20)):
            accepted += tpool.call("job.submit_many", jobs=[{}] * count,
                                   shared={"argv": ["true"], "hold": True})["ids"]
    assert tpool.daemon.wait(30) == 125 and "out of memory" in tpool.log()
    gate.release()
    assert tpool.finish(client).stdout == b"whole"
    listed = tpool.ctl_json("list", "--state", "waiting", "--json")
    assert accepted and set(accepted) <= {job["id"] for job in listed}
