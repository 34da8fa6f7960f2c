"""Upgrades, and stores that are older, newer or damaged."""

import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import job_command, pattern, program, wait_until

from .prefix import install_programs

PAGE = 4096
OLD_STORES = sorted(Path(__file__).with_name("stores").glob("*.sql"))


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_jobs_and_clients_ride_through_an_upgrade(instance, how):
    tpctl = install_programs(instance.root / "bin") / "tpctl"
    instance.run(tpctl, "pool", "set", "default", "--size", 2)
    gate = instance.gate()
    steps = job_command("out", "a", "gate", gate, "fill-out", 99999, "exit", 7)
    client = instance.spawn(tpctl, "run", "--", *steps)
    gate.wait_arrived()
    install_programs(tpctl.parent)
    assert os.readlink(f"/proc/{instance.pid()}/exe").endswith("(deleted)")
    # The old daemon starts a new worker.
    second = instance.enqueue(gate.command("out", "second"))
    gate.wait_arrived(2)
    queued = instance.enqueue(["echo", "queued"])
    instance.stop(how)
    if how == signal.SIGTERM:
        instance.run(tpctl.with_name("tpoold"), "--detach")
    assert os.readlink(f"/proc/{wait_until(instance.pid)}/exe") == f"{tpctl.parent}/tpoold"
    assert instance.job(second)["state"] == "running"
    gate.release()
    assert instance.finish(client, code=7).stdout == b"a" + pattern(99999)
    assert instance.run(tpctl, "await", second, queued).stdout == b"secondqueued\n"
    assert gate.jobs() == [1, second]


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def execute(store, text):
    with closing(sqlite3.connect(store)) as connection:
        connection.executescript(text)


def wipe_table(store, name):
    with closing(sqlite3.connect(store)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [name])
    overwrite(store, (page - 1) * PAGE, b"\xff" * PAGE)


def without_log(harm):
    def both(store):
        execute(store, "PRAGMA wal_checkpoint")
        harm(store)
    return both


HARMS = {
    "newer": (lambda store: execute(store, "PRAGMA user_version = 9999"), "from a newer tpool"),
    "foreign": (lambda store: execute(store, "PRAGMA application_id = 1"), "not a tpool store"),
    "header": (without_log(lambda store: overwrite(store, 0, b"garbage")), "is damaged"),
    "cut short": (without_log(lambda store: os.truncate(store, 5 * PAGE)), "is damaged"),
    "emptied": (lambda store: os.truncate(store, 0), "is damaged"),
    "log": (lambda store: overwrite(Path(f"{store}-wal"), 0, b"garbage"), "is damaged"),
    "queue": (lambda store: wipe_table(store, "pending"), "is damaged"),
    "results": (lambda store: wipe_table(store, "attempts"), "is damaged"),
    "record after a reboot": (lambda store: execute(
        store, "UPDATE pending SET plan = x'ffffff'; UPDATE instance SET boot_id = 'another'"),
        "is damaged"),
}


def contents(folder):
    """SQLite makes an empty log wherever there is none."""
    return {path: path.read_bytes() for path in folder.rglob("*")
            if path.is_file() and path.stat().st_size}


@pytest.mark.parametrize("harm", HARMS)
def test_a_store_that_cannot_be_used_is_refused_and_left_untouched(tpool, harm):
    tpool.ctl("run", "--", "echo", "done")
    tpool.submit("--hold", "--", "true")
    tpool.kill()
    wait_until(lambda: not tpool.workers(), "the workers to leave")
    do_harm, cause = HARMS[harm]
    do_harm(tpool.dir / "store.db")
    before = contents(tpool.dir)
    for refusal in tpool.run(program("tpoold"), code=1), tpool.ctl("list", code=125):
        [line] = refusal.stderr.decode().splitlines()
        assert cause in line and str(tpool.dir) in line and "store.db" in line
    assert contents(tpool.dir) == before


def test_a_journal_from_a_newer_version_leaves_the_store_untouched_too(tpool):
    tpool.ctl("run", "--", "true")
    tpool.kill()
    wait_until(lambda: not tpool.workers(), "the workers to leave")
    execute(tpool.dir / "store.db", "UPDATE instance SET boot_id = 'another'")
    overwrite(next(tpool.dir.glob("workers/*.journal")), 12, b"\xff")
    before = contents(tpool.dir)
    assert b"newer version" in tpool.ctl("list", code=125).stderr
    assert contents(tpool.dir) == before


@pytest.mark.parametrize("dump", OLD_STORES, ids=lambda dump: dump.stem)
def test_the_store_of_an_earlier_release_opens_whole(instance, dump):
    """stores/make.sh says what is in them."""
    (instance.dir / "output/0").mkdir(parents=True)
    (instance.dir / "output/0/3.1.stdout").write_bytes(bytes(40000))
    execute(instance.dir / "store.db", dump.read_text())
    instance.start("--take-over")
    jobs = {job["id"]: job for job in instance.call("job.list")["jobs"]}
    assert {id: job["state"] for id, job in jobs.items()} == {
        1: "succeeded", 2: "failed", 3: "succeeded", 4: "cancelled", 5: "waiting", 6: "waiting",
        7: "queued", 8: "waiting"}
    assert (jobs[1]["name"], jobs[2]["attempts"], jobs[7]["priority"]) == ("greeting", 2, 5)
    assert instance.ctl("await", 1).stdout == b"\xff hello\n"
    assert instance.ctl("await", 2, code=3).stderr == b"attempt 2\n"
    assert instance.ctl("log", "--attempt", 1, 2).stderr == b"attempt 1\n"
    assert instance.ctl("await", 3).stdout == bytes(40000)
    assert jobs[8]["due"] == 4102444800 and instance.job(9)["forgotten"]
    pool = instance.pool("build")
    assert (pool["core"], pool["max"], pool["queue"], pool["paused"]) == (1, 3, 10, True)
    assert instance.submit("--key", "once", "--", "true") == 1
    instance.ctl("release", 5)
    instance.ctl("pool", "resume", "build")
    assert instance.ctl("await", 5, 6, 7).stdout == b"kept\nafter\nbuilt\n"
    assert instance.submit("true") == 11
