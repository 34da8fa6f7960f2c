"""What can be shown of the service without a running systemd; tests/service has the rest."""

import os
import shutil
import socket

import pytest

from support.programs import BUILD, program
from support.waiting import PATIENCE, wait_until

needs_systemd = pytest.mark.skipif(
    not (BUILD / "systemd").exists() or not shutil.which("systemd-analyze"),
    reason="built without libsystemd, or systemd is not installed")


def listen(instance, *settings):
    """Listens as a socket unit would. The process becomes tpoold at the first connection."""
    instance.dir.mkdir(mode=0o700, exist_ok=True)
    passed = [f"--setenv={setting}" for setting in (*instance.env, *settings)]
    activator = instance.spawn("systemd-socket-activate", "--listen", instance.socket, *passed,
                               program("tpoold"))
    assert activator.stderr.readline().startswith(b"Listening")
    return activator


@needs_systemd
@pytest.mark.parametrize("kind", ["system", "user"])
def test_the_units_are_valid(instance, kind):
    stage = instance.root / "stage"
    instance.run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage,
                 env={"PATH": os.environ["PATH"]})
    units = list(stage.rglob(f"systemd/{kind}/tpoold*"))
    assert len(units) == 3
    for unit in units:
        unit.write_text(unit.read_text().replace('="/', f'="{stage}/'))
    outcome = instance.run("systemd-analyze", f"--{kind}", "verify", "--recursive-errors=no",
                           "--man=no", *units, env={"XDG_RUNTIME_DIR": instance.work})
    assert b"tpoold" not in outcome.stderr


@needs_systemd
def test_a_passed_socket_is_served_and_left_in_place(instance):
    daemon = listen(instance)
    inode = instance.socket.stat().st_ino
    job = instance.ctl("run", "-c", "env | grep ^LISTEN_; ls /proc/self/fd")
    assert job.stdout.split() == [b"0", b"1", b"2", b"3"]
    assert instance.call("daemon.info")["pid"] == daemon.pid
    daemon.terminate()
    instance.finish(daemon)
    assert instance.socket.stat().st_ino == inode


@needs_systemd
def test_the_client_that_activates_a_daemon_hears_why_it_cannot_start(instance):
    instance.write_config("pools: {build: {sise: 4}}")
    listen(instance)
    assert b"sise" in instance.ctl("run", "true", code=125).stderr


@needs_systemd
def test_readiness_and_the_status_line(instance):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(instance.root / "notify"))
        manager.settimeout(PATIENCE)
        instance.start(config="pools: {default: {size: 1}}",
                       env={"NOTIFY_SOCKET": instance.root / "notify"})
        assert manager.recv(4096) == b"READY=1\nSTATUS=0 running, 0 queued, 0 waiting"
        gate = instance.gate()
        for fields in ({}, {}, {}, {"hold": True}):
            instance.enqueue(gate.command(), **fields)
        wait_until(lambda: manager.recv(4096) == b"STATUS=1 running, 2 queued, 1 waiting")
        instance.stop()
        assert manager.recv(4096).startswith(b"STOPPING=1\n")


def test_the_journal_gets_levels_and_no_prefix(instance):
    instance.write_config("pools: {build: {sise: 4}}")
    script = 'exec 2>log; JOURNAL_STREAM=$(stat -c %d:%i log)$2 exec "$1" --check'
    for suffix, start in (("", b"<4>"), ("1", b"tpoold: ")):
        instance.sh(script, program("tpoold"), suffix, code=1)
        assert (instance.work / "log").read_bytes().startswith(start)


def test_stop_waits_for_the_daemon_and_leaves_its_jobs(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(gate.command())
    gate.wait_arrived()
    for _ in range(2):
        tpool.run(program("tpoold"), "--stop")
        assert tpool.pid() is None
    gate.release()
    tpool.ctl("await", job)


@pytest.mark.parametrize("limit", [("--memory", "64M"), ("--cpus", "0.5")])
def test_without_a_cgroup_a_limit_is_refused_with_the_reason(tpool, limit):
    for command in (("submit", *limit, "true"), ("pool", "create", "small", *limit)):
        assert b"the daemon has no cgroup" in tpool.ctl(*command, code=125).stderr
    assert tpool.call("job.list")["jobs"] == []


def test_a_queued_job_never_runs_without_its_pool_s_limit(instance):
    instance.start(config="pools: {default: {size: 1}}")
    trace = instance.trace()
    job = instance.enqueue(trace.command(), hold=True)
    instance.write_config("pools: {default: {size: 1, memory: 1G, cpus: 1.5}}")
    instance.ctl("reload")
    assert (instance.pool()["memory"], instance.pool()["cpus"]) == (1 << 30, 1.5)
    assert b"no cgroup" in instance.ctl("submit", "true", code=125).stderr
    instance.ctl("release", job)
    assert b"cannot limit its memory" in instance.ctl("await", job, code=126).stderr
    assert trace.jobs() == []
    instance.ctl("run", "--memory", 0, "--cpus", 0, "true")


@pytest.mark.parametrize("option, value, told", [
    ("--memory", "512", b"such as 512M"), ("--cpus", "0.0000001", b"0.01"),
    ("--cpus", "1,5", b"such as 2 or 0.5"), ("--cpus", "9" * 30, b"too large")])
def test_a_limit_that_cannot_be_meant_is_refused(tpool, option, value, told):
    assert told in tpool.ctl("submit", option, value, "true", code=125).stderr


def test_a_folder_that_is_no_cgroup_is_left_alone(instance):
    if not os.path.exists("/sys/fs/cgroup/cgroup.controllers"):
        pytest.skip("without cgroup v2 the daemon ignores --cgroup")
    outcome = instance.run(program("tpoold"), "--cgroup", instance.work, code=1)
    assert b"is no cgroup" in outcome.stderr and not list(instance.work.iterdir())
