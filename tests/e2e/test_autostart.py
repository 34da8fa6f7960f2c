"""Who starts the daemon, and where its instance lives."""

import os
import signal

import pytest

from support import alive, processes, program, wait_until


def test_the_first_command_starts_a_daemon_that_stays(instance):
    assert instance.ctl("run", "--", "echo", "hello").stdout == b"hello\n"
    daemon = instance.pid()
    instance.ctl("run", "true")
    assert daemon and instance.pid() == daemon


def test_the_daemon_keeps_no_descriptor_of_its_starter(instance):
    reader, writer = os.pipe()
    instance.sh("id=$(tpctl submit true) && tpctl await $id", pass_fds=[writer])
    os.close(writer)
    os.set_blocking(reader, False)
    assert os.read(reader, 1) == b""
    os.close(reader)


def test_jobs_get_nothing_from_the_command_that_started_the_daemon(instance):
    instance.sh("trap '' INT QUIT; tpctl submit true", env={"STARTER": "secret"})
    assert b"STARTER" not in instance.ctl("run", "env").stdout
    masks = instance.ctl("run", "grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status").stdout
    assert [int(mask, 16) for mask in masks.split()[1::2]] == [0, 0]


@pytest.mark.parametrize("after_a_crash", [False, True])
def test_twenty_at_once_start_exactly_one(instance, after_a_crash):
    if after_a_crash:
        instance.start().kill()
    trace = instance.trace()
    clients = [instance.spawn_ctl("submit", *trace.command()) for _ in range(20)]
    outcomes = [instance.finish(client) for client in clients]
    assert [outcome.stderr for outcome in outcomes] == [b""] * 20
    jobs = sorted(int(outcome.stdout) for outcome in outcomes)
    instance.ctl("await", *jobs)
    assert sorted(trace.jobs()) == jobs == sorted(set(jobs))
    wait_until(lambda: processes.running("tpoold") == [instance.pid()], "one daemon to remain")


@pytest.mark.parametrize("variable, value", [("TPOOL_AUTOSTART", "0"), ("TPOOL_SOCKET", "absent")])
def test_no_daemon_is_started_when_told_so(instance, variable, value):
    told = instance.ctl("submit", "true", env={variable: value}, code=125).stderr
    assert told.count(b"\n") == 1
    assert processes.running("tpoold") == []


def test_tpool_socket_names_another_daemon(tpool, make_instance):
    other = make_instance()
    job = other.submit("--name", "visitor", "true", env={"TPOOL_SOCKET": tpool.socket})
    assert tpool.job(job)["name"] == "visitor"
    assert other.pid() is None


def test_a_job_reaches_the_daemon_that_runs_it(tpool):
    job = tpool.enqueue([program("tpctl"), "run", "echo", "inner"])
    assert tpool.wait(job)["stdout"] == "inner\n"
    assert tpool.job(job + 1)["argv"] == ["echo", "inner"]


def test_a_job_never_starts_a_daemon(tpool):
    gate = tpool.gate()
    job = tpool.submit("sh", "-c", '"$@"; tpctl submit true', "sh", *gate.command())
    [pid] = gate.wait_arrived()
    tpool.kill()
    gate.release()
    # The tpctl inside either gives up or waits for a daemon; it may not bring one about.
    wait_until(lambda: not alive(pid), "the job to pass the gate")
    with pytest.raises(TimeoutError):
        wait_until(tpool.pid, timeout=1)
    assert tpool.start().wait(job)["exit_code"] in (0, 125)


def test_an_autostart_uses_the_config_file_that_was_last_used(instance):
    config = instance.work / "mine.yaml"
    config.write_text("pools:\n  mine: {size: 1}\n")
    instance.start("--config", "mine.yaml").stop()
    instance.ctl("run", "-p", "mine", "true", cwd="/")
    assert instance.call("daemon.info")["config"] == str(config)


def test_a_daemon_that_cannot_start_says_why_through_tpctl(instance):
    instance.write_config("pools:\n  build: {sise: 1}\n")
    told = instance.ctl("submit", "true", code=125).stderr
    assert b"tpoold.yaml" in told and b"sise" in told


def test_a_second_daemon_on_one_folder_is_refused(tpool):
    told = tpool.run(program("tpoold"), code=None)
    assert told.returncode != 0 and bytes(tpool.dir) in told.stderr
    assert tpool.pid() == tpool.daemon.pid
    tpool.ctl("run", "true")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_leaving_in_order_removes_the_socket_and_the_idle_workers(tpool, how):
    tpool.ctl("run", "true")
    assert tpool.workers()
    tpool.stop(how)
    assert tpool.daemon.wait() == 0
    assert not tpool.socket.exists()
    wait_until(lambda: not tpool.workers(), "idle workers to leave")


def test_the_default_pool_has_a_worker_for_each_usable_cpu(instance):
    instance.start(under=["taskset", "-c", min(os.sched_getaffinity(0))])
    assert instance.pool().items() >= {"core": 1, "max": 1}.items()


@pytest.mark.parametrize("state_home, folder", [
    (None, ".local/state/tpool"), ("{home}/xdg", "xdg/tpool"), ("relative", ".local/state/tpool")])
def test_the_default_instance_folder(instance, state_home, folder):
    state_home = state_home and state_home.format(home=instance.home)
    instance.ctl("run", "true", env={"TPOOL_DIR": None, "XDG_STATE_HOME": state_home})
    assert (instance.home / folder / "socket").is_socket()


def test_a_relative_instance_folder(instance):
    inner = instance.ctl("run", "-c", "cd / && tpctl run echo inner", env={"TPOOL_DIR": "here"})
    assert inner.stdout == b"inner\n"
    assert (instance.work / "here/socket").is_socket()


@pytest.mark.parametrize("folder", ["/".join(["long" * 20] * 5), "sp ace/\udcff'$x"],
                         ids=["long", "awkward"])
def test_any_path_serves_as_the_instance_folder(make_instance, folder):
    tpool = make_instance(folder)
    gate = tpool.gate()
    job = tpool.submit(*gate.command("out", "adopted"))
    gate.wait_arrived()
    assert tpool.socket.is_socket()
    tpool.restart(signal.SIGKILL)
    gate.release()
    assert tpool.ctl("await", job, env={"TPOOL_SOCKET": tpool.socket}).stdout == b"adopted"
