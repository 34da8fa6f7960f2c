"""The shared library, through tests/support/libdriver.c."""

import json
import re
import select
import shlex
import signal
import subprocess

import pytest

from support import PATIENCE, program
from support.programs import BUILD, SOURCE


class Driver:
    def __init__(self, instance, *args, **options):
        self.instance = instance
        self.child = instance.spawn(program("libdriver"), *args, stdin=subprocess.PIPE, **options)

    def __call__(self, *words):
        self.child.stdin.write(" ".join(map(str, words)).encode() + b"\n")
        self.child.stdin.flush()
        assert select.select([self.child.stdout], [], [], PATIENCE)[0], f"no answer to {words}"
        return json.loads(self.child.stdout.readline())

    def start(self, method, /, **params):
        return self("call", method, json.dumps(params))

    def call(self, method, /, **params):
        return self("result", self.start(method, **params))

    def close(self):
        assert self.instance.finish(self.child).stderr == b""


@pytest.fixture
def lib(tpool):
    driver = Driver(tpool)
    yield driver
    driver.close()


def symbols(*args):
    listing = subprocess.check_output(["nm", "-j", *args], cwd=BUILD / "client/lib", text=True)
    return {name.split("@")[0] for name in listing.split()}


def test_it_exports_what_its_header_declares():
    declared = re.findall(r"\b(tpool_\w+)\(", (SOURCE / "client/lib/tpool.h").read_text())
    assert symbols("-D", "--defined-only", "libtpool.so") == {"TPOOL_0", *declared}


def test_it_calls_nothing_that_prints_or_exits():
    banned = r"_?exit|abort|std(out|err)|puts|printf|x\w+|buffer_reserve|(strlist|id_set|field).*"
    objects = (BUILD / "client/lib/libtpool_objects.a.p").glob("*.o")
    called = {(path.name, name) for path in objects for name in symbols("--undefined-only", path)}
    assert ("wire.c.o", "send") in called
    # tpool_warm() forks, and says that it does not return in the first process.
    assert {call for call in called if re.fullmatch(banned, call[1])} == {("warm.c.o", "_exit")}


def test_typed_calls(tpool, lib):
    job = lib("submit", "echo 0123456789; exit 3")
    assert lib("await", job) == {"id": job, "state": "failed", "exit_code": 3, "signal": 0,
                                 "stdout": "0123456789\n", "size": 11}
    assert [lib("read", job, offset) for offset in (0, 8, 11)] == ["01234567", "89\n", ""]
    stored = tpool.job(job)
    assert (stored["name"], stored["priority"], stored["cwd"]) == ("driven", 3, str(tpool.work))
    assert lib("get", 999)["error"] == 1


def test_take_and_poll(tpool, lib):
    slow = lib("submit", shlex.join(tpool.gate().command()))
    assert lib("poll")["error"] == 5
    quick = lib("submit", "true")
    assert lib("take")["id"] == quick
    assert lib("result", lib("cancel", slow))["changed"] == [slow]
    assert lib("take")["state"] == "cancelled"
    assert lib("take")["error"] == 8


def test_a_named_folder_gets_its_own_daemon(instance):
    lib = Driver(instance, instance.dir, env={"TPOOL_DIR": None})
    assert lib.call("daemon.info")["directory"] == str(instance.dir)
    lib.close()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_state_of_a_connection_survives_a_restart(tpool, lib, number):
    gate, trace = tpool.gate(), tpool.trace()
    watched = lib("submit", shlex.join(gate.command()))
    gate.wait_arrived()
    assert lib.call("pool.create", name="own", size=1, tie="mine")["origin"] == "tied"
    assert lib.call("events.subscribe", pool="own") == {}
    piece = {"jobs": [{"argv": trace.command(), "pool": "own"}] * 2}
    assert lib.call("job.submit_many", more=True, **piece) == {"staged": 2}
    waiting = lib.start("job.await", id=watched)
    tpool.restart(number)
    ids = lib.call("job.submit_many", **piece)["ids"]
    assert len(ids) == 4
    while (event := lib("event")).get("id") != ids[-1] or event["state"] != "succeeded":
        pass
    assert trace.jobs() == ids
    gate.release()
    assert lib("result", waiting)["state"] == "succeeded"
    assert lib("take")["id"] == watched


def test_a_watched_job_that_was_cleaned_during_a_restart_is_told(tpool, lib):
    job = lib("submit", "true")
    tpool.wait(job)
    tpool.restart()
    tpool.ctl("clean", job)
    assert lib.call("job.take")["missing"] == [job]


def test_a_submit_whose_answer_was_lost_is_not_doubled(tpool, lib):
    trace = tpool.trace()
    lib.call("daemon.info")
    futures = [lib.start("job.submit", argv=trace.command(), watch=True) for _ in range(20)]
    tpool.restart(signal.SIGKILL)
    ids = [lib("result", future)["id"] for future in futures]
    assert sorted(lib("take")["id"] for _ in ids) == sorted(trace.jobs()) == ids


def test_nothing_behind_a_refused_piece_of_a_batch_is_submitted(tpool, lib):
    good, bad = {"jobs": [{"argv": ["true"]}]}, {"jobs": [{"argv": 7}]}
    lib.call("daemon.info")
    futures = [lib.start("job.submit_many", more=True, **piece) for piece in (good, bad, good)]
    futures.append(lib.start("job.submit_many", **good))
    assert [lib("result", future).get("error") for future in futures] == [None] + [-32602] * 3
    assert tpool.call("job.select", all=True)["ids"] == []


def test_a_message_past_the_limit_fails_alone(lib):
    assert lib.call("job.submit", argv=["x" * (17 << 20)])["error"] == 7
    assert "pid" in lib.call("daemon.info")
