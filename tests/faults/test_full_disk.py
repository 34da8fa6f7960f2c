"""The instance folder on a small tmpfs, which only this test's processes see."""

import errno
import os
import signal
from pathlib import Path

import pytest
from support import RpcError, job_command, pattern, program, wait_until

MIB = 1 << 20


class Disk:
    """A process holds the mount, so that it outlasts daemons. The test reaches it through /proc."""

    def __init__(self, instance, mebibytes):
        self.instance = instance
        mount = instance.root / "disk"
        mount.mkdir()
        holder = instance.spawn(
            "unshare", "--map-root-user", "--mount", "sh", "-c",
            f'mount -t tmpfs -o size={mebibytes}m tmpfs "$0" && echo && exec sleep 1000', mount)
        if not holder.stdout.readline():
            pytest.skip(f"cannot mount in a user namespace: {holder.stderr.read().decode()}")
        self.enter = ["nsenter", "--target", holder.pid, "--user", "--mount",
                      "--preserve-credentials", "env", f"TPOOL_DIR={mount}/state"]
        self.path = Path(f"/proc/{holder.pid}/root{mount}")
        instance.dir = self.path / "state"
        instance.socket = instance.dir / "socket"
        instance.env["TPOOL_SOCKET"] = str(instance.socket)

    def start(self):
        return self.instance.start(under=self.enter)

    def free(self):
        status = os.statvfs(self.path)
        return status.f_bavail * status.f_frsize

    def fill(self):
        with open(self.path / "filler", "ab", buffering=0) as filler:
            with pytest.raises(OSError) as full:
                while True:
                    filler.write(bytes(MIB))
        assert full.value.errno == errno.ENOSPC

    def make_room(self):
        (self.path / "filler").unlink()


@pytest.fixture
def disk(instance):
    disk = Disk(instance, 100)
    disk.start().call("pool.set", name="default", size=2)
    return disk


def submit_until_refused(instance, argv, **fields):
    accepted = []
    with pytest.raises(RpcError, match="disk is full") as refusal:
        while True:
            accepted.append(instance.enqueue(argv, **fields))
    assert refusal.value.kind == "not-stored"
    return accepted


def use_up_everything(disk):
    """Also the room that the store has within its files, and what it lets go of meanwhile."""
    disk.fill()
    held = submit_until_refused(disk.instance, ["true", "x" * 3000], hold=True)
    disk.fill()
    return held


def wait_for_reason(instance, job, words):
    wait_until(lambda: words in (instance.job(job)["reason"] or ""), f"job {job} to say '{words}'")


def test_a_refused_submit_names_the_cause_and_leaves_no_trace(instance, disk):
    first = instance.submit("--hold", "--", "true")
    accepted = [first, *use_up_everything(disk)]
    trace = instance.trace()
    refused = instance.ctl("submit", "--", *trace.command("args", *["x" * 99999] * 5), code=125)
    assert b"disk is full" in refused.stderr
    disk.make_room()
    last = instance.submit(*trace.command())
    instance.wait(last)
    listed = instance.ctl_json("list", "--all", "--json")
    assert sorted(job["id"] for job in listed) == [*accepted, last] and trace.jobs() == [last]


def test_cancel_and_clean_work_and_give_the_space_back(instance, disk):
    big = instance.submit(*job_command("fill-out", 18 * MIB))
    instance.wait(big)
    gate = instance.gate()
    running = instance.submit(*gate.command())
    queued = instance.submit("--hold", "--", "true")
    gate.wait_arrived()
    use_up_everything(disk)
    instance.ctl("cancel", running, queued)
    assert {instance.job(job)["state"] for job in (running, queued)} == {"cancelled"}
    instance.ctl("clean", big)
    assert instance.ctl("run", "--", "echo", "room").stdout == b"room\n"


def test_a_runaway_job_waits_and_takes_nothing_down(instance, disk):
    runaway = instance.submit("yes")
    wait_for_reason(instance, runaway, "disk is full")
    assert b"disk is full" in instance.ctl("status", runaway).stdout
    assert instance.ctl("run", "--", "echo", "served").stdout == b"served\n"
    instance.ctl("cancel", runaway)
    kept, before = instance.job(runaway)["stdout_size"], disk.free()
    instance.ctl("clean", runaway)
    assert disk.free() - before > kept - MIB > 10 * MIB


@pytest.mark.parametrize("crash", [False, True])
def test_results_wait_for_room_and_come_whole(instance, disk, crash):
    gate = instance.gate()
    sizes = [2 * MIB, *[30000] * 300]
    ids = instance.call("job.submit_many", jobs=[
        {"argv": gate.command("fill-out", size)} for size in sizes])["ids"]
    gate.wait_arrived(2)
    use_up_everything(disk)
    gate.release()
    wait_for_reason(instance, ids[0], "disk is full")
    wait_until(lambda: "cannot be stored" in instance.log(), "the store to give up")
    if crash:
        instance.kill()
        disk.start()
    disk.make_room()
    assert instance.ctl("await", *ids).stdout == b"".join(map(pattern, sizes))
    assert sorted(gate.jobs()) == ids


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_daemon_starts_on_a_full_disk_so_that_clean_can_run(instance, disk, how):
    big = instance.submit(*job_command("fill-out", 18 * MIB))
    instance.wait(big)
    use_up_everything(disk)
    instance.stop(how)
    disk.fill()
    instance.run(*disk.enter, program("tpctl"), "clean", big, env={"TPOOL_SOCKET": None})
    assert instance.ctl("run", "--", "echo", "room").stdout == b"room\n"


def test_clean_empties_a_store_that_has_filled_the_disk_itself(instance, disk):
    """Small output is kept in the store, so no floor of free space holds it back."""
    instance.call("job.submit_many", jobs=[{}] * 2000,
                  shared={"argv": job_command("fill-out", 32000, "fill-err", 32000)})
    wait_until(lambda: "cannot be stored" in instance.log(), "the store to fill the disk", 120)
    instance.ctl("clean", "--state", "succeeded")
    instance.ctl("await", "-q", "--all")
    instance.ctl("clean", "--all")
    assert disk.free() > 70 * MIB
