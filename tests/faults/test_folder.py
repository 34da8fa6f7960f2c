"""What happens to the instance folder while its daemon runs, or while none does."""

import fcntl
import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
from support import alive, job_command, pattern, program, wait_until


def waiting_client(tpool, gate):
    client = tpool.spawn_ctl("run", "--", *job_command("out", "a", "gate", gate, "out", "b"))
    assert os.read(client.stdout.fileno(), 1) == b"a"
    gate.wait_arrived()
    return client


def test_a_daemon_whose_folder_is_deleted_tells_its_clients_and_leaves(tpool):
    gate = tpool.gate()
    client = waiting_client(tpool, gate)
    tpool.run("rm", "-rf", tpool.dir)
    told = tpool.finish(client, code=125).stderr
    assert b"was deleted" in told and bytes(tpool.dir) in told
    assert tpool.daemon.wait(30) == 0 and not tpool.dir.exists()
    assert tpool.ctl("run", "--", "echo", "anew").stdout == b"anew\n"
    [job] = gate.pids()
    assert alive(job)
    gate.release()
    wait_until(lambda: not alive(job), "the job to finish")
    assert tpool.ctl("log", 1).stdout == b"anew\n"


@pytest.mark.parametrize("names", ["socket", "lock", "socket lock", "output", "workers"])
def test_what_is_deleted_beside_the_store_is_made_anew(tpool, names):
    gate = tpool.gate()
    client = waiting_client(tpool, gate)
    tpool.run("rm", "-r", *names.split(), cwd=tpool.dir)
    wait_until(lambda: all((tpool.dir / name).exists() for name in names.split()), names)
    assert tpool.ctl("run", "--", *job_command("fill-out", 99999)).stdout == pattern(99999)
    assert tpool.pid() == tpool.daemon.pid
    assert b"already running" in tpool.run(program("tpoold"), code=1).stderr
    gate.release()
    assert tpool.finish(client).stdout == b"b"


def test_a_command_rides_through_a_deleted_socket(tpool):
    tpool.socket.unlink()
    assert tpool.ctl("run", "--", "echo", "found").stdout == b"found\n"
    assert tpool.pid() == tpool.daemon.pid


@pytest.mark.parametrize("running", [True, False])
def test_deleting_the_stores_log_loses_nothing(tpool, running):
    job = tpool.submit("--hold", "--", "echo", "kept")
    if not running:
        tpool.stop()
    (tpool.dir / "store.db-wal").unlink()
    tpool.daemon.wait(30)
    tpool.ctl("release", job)
    assert tpool.ctl("await", job).stdout == b"kept\n"


@pytest.mark.parametrize("left", ["socket", "file"])
def test_whatever_is_left_in_the_sockets_place_is_replaced(tpool, left):
    job = tpool.submit("echo", "kept")
    tpool.kill()
    if left == "file":
        tpool.socket.unlink()
        tpool.socket.write_text("as a backup program restores it")
    assert tpool.ctl("await", job).stdout == b"kept\n"


def test_a_second_daemon_is_refused_even_with_the_lock_deleted(tpool):
    job = tpool.submit("echo", "kept")
    os.kill(tpool.daemon.pid, signal.SIGSTOP)
    (tpool.dir / "lock").unlink()
    assert b"locked" in tpool.run(program("tpoold"), code=1).stderr
    os.kill(tpool.daemon.pid, signal.SIGCONT)
    assert tpool.ctl("await", job).stdout == b"kept\n" and tpool.pid() == tpool.daemon.pid


def test_a_daemon_that_runs_on_another_host_is_named(tpool):
    tpool.kill()
    with (tpool.dir / "lock").open("r+b", buffering=0) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lock.write(b"another boot".ljust(40, b"\0") + b"node7\0")
        assert b"on the host 'node7'" in tpool.ctl("list", code=125).stderr
    tpool.ctl("list")


def move_to_other_host(tpool):
    tpool.stop()
    wait_until(lambda: not tpool.workers(), "the workers to leave")
    with closing(sqlite3.connect(tpool.dir / "store.db")) as store, store:
        store.execute("UPDATE instance SET host = 'node7', boot_id = 'another'")


def test_another_hosts_unfinished_jobs_are_refused_until_taken_over(tpool):
    job = tpool.submit("--hold", "--", "echo", "kept")
    move_to_other_host(tpool)
    before = (tpool.dir / "store.db").read_bytes()
    told = tpool.ctl("list", code=125).stderr
    assert b"'node7'" in told and b"--take-over" in told
    assert (tpool.dir / "store.db").read_bytes() == before
    tpool.start("--take-over").ctl("release", job)
    tpool.restart()
    assert tpool.ctl("await", job).stdout == b"kept\n"


def test_a_folder_with_only_finished_jobs_moves_between_hosts(tpool, make_instance):
    tpool.ctl("run", "--", "echo", "kept")
    move_to_other_host(tpool)
    other = make_instance()
    shutil.copytree(tpool.dir, other.dir, ignore=shutil.ignore_patterns("*.socket"))
    assert other.ctl("log", 1).stdout == b"kept\n"
