"""Workers that die, are told to stop, meet a full disk or leave a journal behind."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import alive, job_command, pattern, processes, program, wait_until

MIB = 1 << 20
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def with_mount(*arguments):
    """An `under` for Instance.start: the daemon and its workers alone see this mount."""
    probe = subprocess.run([*PRIVATE_MOUNTS, "mount", *map(str, arguments)], capture_output=True)
    if probe.returncode:
        pytest.skip(f"cannot mount in a user namespace: {probe.stderr.decode().strip()}")
    count = len(arguments)
    mount = " ".join(f'"${n}"' for n in range(1, count + 1))
    return [*PRIVATE_MOUNTS, "sh", "-c", f'mount {mount} && shift {count} && exec "$@"', "sh",
            *arguments]


def worker_of(tpool, job):
    return next(w["pid"] for w in tpool.pool()["worker_list"] if w.get("job") == job)


def journals(tpool):
    return sorted(tpool.dir.glob("workers/*.journal"))


def wait_stored_output(tpool, job, size):
    wait_until(lambda: any(path.stat().st_size == size
                           for path in tpool.dir.glob(f"output/*/{job}.1.stdout")), "its output")


@pytest.mark.parametrize("attended", [True, False])
@pytest.mark.parametrize("size", [5, 100000])
def test_a_killed_workers_job_is_ended_and_lost_with_its_output(tpool, attended, size):
    gate, bystanders = tpool.gate(), tpool.gate()
    bystander = tpool.enqueue(bystanders.command())
    text = """
        "$1" fill-out "$3"
        ("$1" setsid close gate "$2" &)
        (env -i "$1" setsid gate "$2" &)
        (env -i "$1" close gate "$2" &)
        exec "$1" gate "$2"
    """
    job = tpool.enqueue(["sh", "-c", text, "sh", *job_command(gate, size)])
    pids = gate.wait_arrived(4)
    wait_stored_output(tpool, job, size)
    worker = worker_of(tpool, job)
    if not attended:
        tpool.kill()
    processes.end(worker, signal.SIGKILL)
    if not attended:
        tpool.start()
    assert tpool.wait(job)["state"] == "lost"
    assert not any(map(alive, pids))
    assert tpool.ctl("log", job).stdout == pattern(size)
    bystanders.release()
    assert tpool.wait(bystander)["state"] == "succeeded"


def test_a_job_with_no_mark_and_no_pipe_is_known_by_its_session(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(["env", "-i", *job_command("close", "gate", gate)])
    [pid] = gate.wait_arrived()
    # A worker that has answered these has also journalled the job's pid.
    tpool.call("job.suspend", ids=[job])
    tpool.call("job.resume", ids=[job])
    processes.end(worker_of(tpool, job), signal.SIGKILL)
    assert tpool.wait(job)["state"] == "lost" and not alive(pid)


def test_a_job_of_another_boot_is_lost_and_no_process_is_taken_for_it(instance):
    boot_id = instance.root / "boot_id"
    boot_id.write_text("00000000-0000-0000-0000-000000000000\n")
    instance.start(under=with_mount("--bind", boot_id, "/proc/sys/kernel/random/boot_id"))
    gate = instance.gate()
    job = instance.enqueue(gate.command())
    [pid] = gate.wait_arrived()
    worker = worker_of(instance, job)
    instance.kill()
    processes.end(worker, signal.SIGKILL)
    result = instance.start().wait(job)
    assert result["state"] == "lost" and "machine" in result["reason"]
    assert alive(pid) and gate.jobs() == [job]


def test_a_terminated_worker_ends_its_job_as_lost_though_it_exits_with_0(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(["sh", "-c", 'trap "echo saved; exit 0" TERM; "$@" & wait', "sh",
                         *gate.command()])
    [pid] = gate.wait_arrived()
    worker = worker_of(tpool, job)
    tpool.stop()
    processes.end(worker, signal.SIGTERM)
    assert not alive(pid)
    result = tpool.start().wait(job)
    assert (result["state"], result["stdout"]) == ("lost", "saved\n")


def test_a_shutdown_that_reaches_the_job_first_still_makes_it_lost(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(gate.command())
    [pid] = gate.wait_arrived()
    worker = worker_of(tpool, job)
    # Stopped, so that it does not matter how long this test takes between the two signals.
    os.kill(worker, signal.SIGSTOP)
    wait_until(lambda: processes.look_up(worker).stopped, "the worker to stop")
    processes.end(pid, signal.SIGTERM)
    processes.end(worker, signal.SIGTERM)
    assert tpool.wait(job)["state"] == "lost"


def test_an_adopted_worker_obeys_and_its_journal_goes_with_it(tpool):
    tpool.call("pool.set", name="default", keep_alive=0, core=0, max=1)
    gate = tpool.gate()
    job = tpool.enqueue(gate.command())
    [pid] = gate.wait_arrived()
    tpool.restart(signal.SIGKILL)
    tpool.call("job.cancel", ids=[job])
    assert tpool.job(job)["state"] == "cancelled" and not alive(pid)
    wait_until(lambda: not list(tpool.dir.glob("workers/*")), "the worker's files to go")


def test_a_silent_worker_holds_up_no_other_pool(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(gate.command("out", "kept"))
    gate.wait_arrived()
    worker = worker_of(tpool, job)
    os.kill(worker, signal.SIGSTOP)
    tpool.restart(signal.SIGKILL)
    tpool.restart(signal.SIGKILL)
    tpool.call("pool.create", name="other")
    assert tpool.wait(tpool.enqueue(["true"], pool="other"))["state"] == "succeeded"
    gate.release()
    os.kill(worker, signal.SIGCONT)
    assert tpool.wait(job)["stdout"] == "kept" and gate.jobs() == [job]


@pytest.mark.parametrize("offset, cause", [(12, b"newer version"), (30, b"damaged")])
def test_a_journal_that_cannot_be_read_is_refused_and_left_alone(tpool, offset, cause):
    tpool.wait(tpool.enqueue(["true"]))
    tpool.stop()
    wait_until(lambda: not tpool.workers(), "the workers to leave")
    [journal] = journals(tpool)
    changed = bytearray(journal.read_bytes())
    changed[offset] ^= 0x40
    journal.write_bytes(changed)
    refusal = tpool.run(program("tpoold"), code=None)
    assert refusal.returncode and cause in refusal.stderr and bytes(journal) in refusal.stderr
    assert journal.read_bytes() == changed


def test_a_journal_that_a_power_cut_wiped_is_removed(tpool):
    tpool.stop()
    (tpool.dir / "workers/0000000000000001.journal").write_bytes(bytes(4096))
    tpool.start()
    assert not journals(tpool)


@pytest.mark.parametrize("ending", ["room", "cancel"])
@pytest.mark.parametrize("launcher", ["", "env"])
def test_a_job_waits_for_room_for_its_output(instance, ending, launcher):
    output = instance.dir / "output"
    output.mkdir(parents=True)
    instance.start(under=with_mount("-t", "tmpfs", "-o", "size=74m", "tmpfs", output))
    instance.call("pool.set", name="default", size=2, launcher=launcher)
    filler = Path(f"/proc/{instance.pid()}/root{output}/filler")
    filler.write_bytes(bytes(9 * MIB))
    job = instance.enqueue(job_command("fill-out", 6 * MIB))
    wait_until(lambda: "disk is full" in (instance.job(job)["reason"] or ""), "the job to wait")
    assert instance.wait(instance.enqueue(["echo", "small"]))["stdout"] == "small\n"
    if ending == "room":
        filler.unlink()
        assert instance.ctl("await", job).stdout == pattern(6 * MIB)
    else:
        instance.call("job.cancel", ids=[job])
        kept = instance.job(job)["stdout_size"]
        assert 0 < kept < 6 * MIB and instance.ctl("log", job).stdout == pattern(kept)


@pytest.mark.parametrize("launcher", ["", "env"])
def test_output_that_cannot_be_stored_fails_the_job(tpool, launcher):
    tpool.call("pool.set", name="default", launcher=launcher)
    (tpool.dir / "output/0").touch()
    result = tpool.wait(tpool.enqueue(job_command("fill-out", 40000)))
    assert result["state"] == "failed" and "cannot store its output" in result["reason"]
