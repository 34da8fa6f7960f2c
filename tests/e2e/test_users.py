"""`tpoold --system`: one queue for many users, none of whom can read or act as another.

Each test starts a daemon of its own, and the users are bare uids. With TPOOL_TEST_USERS=NAME,NAME
the tests use the running system daemon and those two accounts instead.
"""

import contextlib
import ctypes
import json
import os
import pwd
import re
import shutil
import signal
import stat
import uuid
from pathlib import Path

import pytest

from support import Connection, Gate, RpcError, alive, id_list, program, wait_until
from support.instance import Instance
from support.programs import SOURCE

ACCOUNTS = [name for name in os.environ.get("TPOOL_TEST_USERS", "").split(",") if name]
GROUP = 61000
SECRET = "hunter2"
SLEEP = ["sleep", "600"]
PR_SET_DUMPABLE = 4

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
own_daemon = pytest.mark.skipif(bool(ACCOUNTS), reason="it needs a daemon of its own")


class User:
    def __init__(self, site, uid, gid, groups):
        self.site, self.uid, self.gid, self.groups = site, uid, gid, groups
        self._rpc = None

    def connect(self):
        """The kernel notes the effective ids of whoever connects."""
        gid, groups = os.getegid(), os.getgroups()
        try:
            os.setgroups(self.groups)
            os.setegid(self.gid)
            os.seteuid(self.uid)
            return self.site.cleanup.enter_context(Connection(self.site.socket))
        finally:
            os.seteuid(0)
            os.setegid(gid)
            os.setgroups(groups)
            ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 1, 0, 0, 0)

    @property
    def rpc(self):
        self._rpc = self._rpc or self.connect()
        return self._rpc

    def call(self, method, /, **params):
        return self.rpc.call(method, **params)

    def denied(self, method, /, **params):
        error = self.rpc.error(method, **params)
        assert error.kind == "denied" and SECRET not in error.message, error

    def submit(self, argv=("true",), **fields):
        return self.call("job.submit", argv=argv, **{"pool": self.site.pool} | fields)["id"]

    def wait(self, job):
        return self.call("job.await", id=job, output=True)

    def sh(self, text, **fields):
        return self.wait(self.submit(["sh", "-c", text], **fields))

    def state(self, job):
        return self.call("job.get", id=job)["state"]

    def start(self, argv=SLEEP, **fields):
        job = self.submit(argv, **fields)
        wait_until(lambda: self.state(job) == "running", "the job to start")
        return job

    def select(self, **selection):
        return id_list(self.call("job.select", **selection)["ids"])

    def folder(self):
        path = self.site.scratch / f"home-{self.uid}"
        path.mkdir(mode=0o700, exist_ok=True)
        os.chown(path, self.uid, self.gid)
        return path

    def as_self(self):
        """Options that make Instance.run and Instance.spawn act as this user."""
        return {"user": self.uid, "group": self.gid, "extra_groups": self.groups, "cwd": "/",
                "env": {"TPOOL_DIR": None, "ASAN_OPTIONS": None, "HOME": self.folder()}}

    def ctl(self, *args, **options):
        return self.site.instance.run(self.site.tpctl, "--system", *args,
                                      **self.as_self() | options)


class Site:
    """A shared daemon, its users, and pools that go when the test ends."""

    def __init__(self, instance: Instance, scratch: Path):
        self.instance, self.scratch = instance, scratch
        self.cleanup = contextlib.ExitStack()
        self.pools = []
        scratch.chmod(0o755)
        if ACCOUNTS:
            self.socket = Path("/run/tpool/socket")
            self.tpctl = program("tpctl")
            self.alice, self.bob = (
                User(self, it.pw_uid, it.pw_gid, os.getgrouplist(it.pw_name, it.pw_gid))
                for it in map(pwd.getpwnam, ACCOUNTS))
        else:
            self.socket = scratch / "run/socket"
            self.tpctl = self._reachable_tpctl()
            self.alice = User(self, 61001, 61001, [GROUP, 61010])
            self.bob = User(self, 61002, 61002, [GROUP])
            instance.env["TPOOL_SYSTEM_SOCKET"] = str(self.socket)
            self.start()
        self.root = User(self, 0, 0, [])
        self.pool = self.make_pool(size=4)

    def _reachable_tpctl(self):
        """The build folder may lie in a home that is closed to others."""
        if "TPOOL_TEST_PREFIX" in os.environ:
            return program("tpctl")
        shutil.copy(program("tpctl-full"), self.scratch)
        return Path(shutil.copy(program("tpctl"), self.scratch))

    def start(self, **options):
        self.instance.start("--system", "--group", GROUP, **options)

    def forget_connections(self):
        self.root._rpc = self.alice._rpc = self.bob._rpc = None

    def restart(self, **options):
        self.instance.kill()
        self.start(**options)
        self.forget_connections()

    def make_pool(self, **settings):
        self.pools.append(f"test-{uuid.uuid4().hex[:8]}")
        return self.root.call("pool.create", name=self.pools[-1], **settings)["name"]

    def close(self):
        for name in self.pools:
            self.root.call("pool.shutdown", name=name, now=True)
            self.root.call("pool.await", name=name)
            self.root.call("job.clean", pool=name, user="all")
            self.root.call("pool.remove", name=name)
        self.cleanup.close()


@pytest.fixture
def site(instance, scratch):
    site = Site(instance, scratch)
    yield site
    site.close()


# Every method, tried by Bob on what is Alice's

class Belongings:
    """Alice's jobs in each state, with a secret wherever one fits."""

    def __init__(self, site):
        self.site = site
        alice = site.alice
        marked = {"name": SECRET, "env": {"PATH": "/usr/bin:/bin", "TOKEN": SECRET},
                  "set_env": {"OTHER": SECRET}, "data": SECRET}
        self.key = uuid.uuid4().hex
        self.failed = alice.submit(["sh", "-c", f"echo {SECRET}; exit 3"], key=self.key,
                                   token=self.key, sequence=1, **marked)
        self.unstarted = alice.submit([f"/{SECRET}"], **marked)
        self.forgotten = alice.submit(forget=True)
        for job in (self.failed, self.unstarted, self.forgotten):
            alice.wait(job)
        self.running = alice.start(["sh", "-c", f"echo {SECRET}; cat"], interactive=True, **marked)
        self.held = alice.submit(["echo", SECRET], hold=True, **marked)
        self.stored = [self.failed, self.unstarted, self.running, self.held]
        self.jobs = sorted([*self.stored, self.forgotten])

    def snapshot(self):
        root = self.site.root
        pool = root.call("pool.get", name=self.site.pool)
        return ([root.call("job.get", id=job, env=True) for job in self.jobs],
                root.select(user=str(self.site.alice.uid), pool=self.site.pool),
                [pool[key] for key in ("state", "paused", "core", "max")])

    def wide_selections(self):
        return [{"all": True}, {"pool": self.site.pool}, {"name": SECRET},
                {"ids": [[self.jobs[0], self.jobs[-1]]]}, {"state": ["running", "failed"]},
                {"last": True}]


def shows_only_a_place(job, owner):
    allowed = {"id", "uid", "state", "pool", "worker", "units", "submitted", "started", "ended",
               "foreign", "time", "type"}
    return job["foreign"] and job["uid"] == owner.uid and set(job) <= allowed


def try_selections(method, result, **params):
    def attempt(bob, hers):
        for job in hers.jobs:
            bob.denied(method, ids=[job], **params)
        for user in ("all", str(hers.site.alice.uid)):
            bob.denied(method, user=user, **params)
        for selection in hers.wide_selections():
            answer = bob.call(method, **selection, **params)
            assert not set(id_list(answer[result])) & set(hers.jobs)
            # He may have jobs of his own, and `last` cannot repeat one that has not finished.
            if method == "job.retry" and answer["ids"]:
                bob.call("job.cancel", ids=answer["ids"])
    return attempt


def try_as_root(method, **params):
    def attempt(bob, hers):
        named = {"name": hers.site.pool} if method.startswith("pool.") else {}
        bob.denied(method, **named | params)
    return attempt


def try_submit(bob, hers):
    for job in hers.jobs:
        for relation in ("after", "after_any"):
            bob.denied("job.submit", argv=["true"], **{relation: [job]})
    for claim in ("uid", "user", "owner", "identity"):
        assert bob.rpc.error("job.submit", argv=["true"], **{claim: 0}).kind == "invalid"
    for repeat in ({"key": hers.key}, {"token": hers.key, "sequence": 1}):
        job = bob.submit(["id", "-u"], **repeat)
        assert job > hers.held and bob.wait(job)["stdout"] == f"{bob.uid}\n"
        assert bob.submit(**repeat) == job


def try_submit_many(bob, hers):
    bob.denied("job.submit_many", jobs=[{"argv": ["true"], "after": [hers.held]}])
    [job] = bob.call("job.submit_many", jobs=[{"argv": ["id", "-u"], "key": hers.key}],
                     shared={"pool": hers.site.pool}, token=hers.key, sequence=1)["ids"]
    assert bob.wait(job)["stdout"] == f"{bob.uid}\n"


def try_get(bob, hers):
    for job in hers.jobs:
        assert shows_only_a_place(bob.call("job.get", id=job), hers.site.alice)
        for part in ({"env": True}, {"output": True}, {"attempt": 1}):
            bob.denied("job.get", id=job, **part)


def try_await(bob, hers):
    for job in hers.jobs:
        for more in ({}, {"output": True}, {"timeout": 0}):
            bob.denied("job.await", id=job, **more)


def try_output(bob, hers):
    for job in hers.jobs:
        for more in ({}, {"wait": True}, {"descriptor": True}, {"attempt": 1}):
            bob.denied("job.output", id=job, stdout=0, stderr=0, **more)


def try_input(bob, hers):
    for job in (hers.running, hers.held):
        bob.denied("job.input", id=job, data="injected", end=True)


def try_take(bob, hers):
    bob.call("job.watch", ids=[[hers.jobs[0], hers.jobs[-1]]])
    assert bob.call("job.take", timeout=0, output=True) == {"jobs": [], "missing": [], "watched": 0}


def try_select(bob, hers):
    assert not set(bob.select(all=True) + bob.select(last=True)) & set(hers.jobs)
    assert bob.select(user="all", pool=hers.site.pool) == hers.stored
    assert bob.select(user="all", name=SECRET) == bob.select(ids=hers.jobs, name=SECRET) == []


def try_list(bob, hers):
    assert bob.call("job.list", pool=hers.site.pool, cursor=hers.jobs[0] - 1)["jobs"] == []
    jobs = bob.call("job.list", ids=hers.jobs)["jobs"]
    assert len(jobs) == 5 and all(shows_only_a_place(job, hers.site.alice) for job in jobs)


def try_overview(bob, hers):
    overview = bob.call("job.overview", pool=hers.site.pool)
    assert [job["id"] for job in overview["jobs"]] == [hers.running, hers.held]
    assert all(shows_only_a_place(job, hers.site.alice) for job in overview["jobs"])


def try_events(bob, hers):
    alice = hers.site.alice
    bob.call("events.subscribe", pool=hers.site.pool)
    alice.wait(alice.submit([f"/{SECRET}"]))
    events = [bob.rpc.event()]
    while events[-1]["state"] != "failed":
        events.append(bob.rpc.event())
    assert all(shows_only_a_place(event, alice) for event in events)


def try_hello(bob, hers):
    """With her mark he would borrow her job's place, and start ahead of his turn."""
    site = hers.site
    pool = site.make_pool(size=1)
    job = site.alice.start(["sh", "-c", "echo $TPOOL_JOB_MARK; exec sleep 600"], pool=pool)
    mark = site.alice.call("job.output", id=job, stdout=0, wait=True)["stdout"]["data"].strip()
    bob.call("client.hello", mark=mark)
    assert bob.rpc.error("job.await", id=bob.submit(pool=pool), timeout=0.2).kind == "timeout"
    site.alice.call("client.hello", mark=mark)
    assert site.alice.sh("true", pool=pool)["state"] == "succeeded"


def try_pool_reading(method, **params):
    def attempt(bob, hers):
        root = hers.site.root
        name = hers.site.make_pool(on_end=f": {SECRET}", on_terminated=f": {SECRET}")
        root.call("pool.shutdown", name=name)
        named = {} if method == "pool.list" else {"name": name}
        assert SECRET in json.dumps(root.call(method, **named))
        assert SECRET not in json.dumps(bob.call(method, **named))
    return attempt


def try_info(bob, hers):
    assert SECRET not in json.dumps(bob.call("daemon.info"))


ATTEMPTS = {
    "job.submit": try_submit,
    "job.submit_many": try_submit_many,
    "job.get": try_get,
    "job.await": try_await,
    "job.output": try_output,
    "job.input": try_input,
    "job.take": try_take,
    "job.select": try_select,
    "job.list": try_list,
    "job.overview": try_overview,
    "job.watch": try_selections("job.watch", "ids"),
    "job.retry": try_selections("job.retry", "of"),
    "job.signal": try_selections("job.signal", "changed", signal=signal.SIGKILL),
    "job.set": try_selections("job.set", "changed", priority=-5),
    **{f"job.{verb}": try_selections(f"job.{verb}", "changed")
       for verb in ("cancel", "hold", "release", "suspend", "resume", "clean")},
    "pool.create": try_as_root("pool.create", name="bobs", on_start="id"),
    "pool.set": try_as_root("pool.set", size=1),
    **{f"pool.{verb}": try_as_root(f"pool.{verb}")
       for verb in ("pause", "resume", "prestart", "shutdown", "remove")},
    **{f"pool.{verb}": try_pool_reading(f"pool.{verb}") for verb in ("get", "list", "await")},
    "daemon.info": try_info,
    "daemon.reload": try_as_root("daemon.reload"),
    "daemon.shutdown": try_as_root("daemon.shutdown"),
    "client.hello": try_hello,
    "events.subscribe": try_events,
}


def test_every_method_is_tried():
    listed = re.findall(r"\bX\((\w+_\w+)\)", (SOURCE / "daemon/rpc/methods.h").read_text())
    assert sorted(ATTEMPTS) == sorted(name.replace("_", ".", 1) for name in listed)


@pytest.mark.parametrize("method", ATTEMPTS)
def test_another_user_gets_nowhere(site, method):
    hers = Belongings(site)
    before = hers.snapshot()
    ATTEMPTS[method](site.bob, hers)
    after = hers.snapshot()
    assert after[0] == before[0] and after[2] == before[2]
    assert after[1] == before[1] or method == "events.subscribe"
    site.alice.call("job.input", id=hers.running, end=True)
    assert site.alice.wait(hers.running)["stdout"] == f"{SECRET}\n"


# Who may connect, and what a job runs as

def test_the_socket_is_open_to_one_group(site):
    assert stat.S_IMODE(site.socket.stat().st_mode) == 0o660
    stranger = User(site, 61003, 61003, [])
    with pytest.raises(PermissionError):
        stranger.connect()
    assert b"members of its group" in stranger.ctl("list", code=125).stderr
    folder = Path(site.alice.call("daemon.info")["directory"])
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700 and folder.stat().st_uid == 0


def test_a_job_has_its_submitters_ids_and_no_privilege(site):
    pool = site.make_pool(size=1)
    for user in (site.alice, site.bob, site.root, site.alice):
        lines = user.sh("cat /proc/self/status", pool=pool, env={"PATH": "/bin"})["stdout"]
        status = {line.split(":")[0]: line.split()[1:] for line in lines.splitlines()}
        assert status["Uid"] == [str(user.uid)] * 4 and status["Gid"] == [str(user.gid)] * 4
        assert sorted(map(int, status["Groups"])) == sorted(user.groups)
        assert user.uid == 0 or int(status["CapPrm"][0], 16) == int(status["CapAmb"][0], 16) == 0


def test_a_job_can_open_its_own_streams_and_has_no_others(site):
    assert site.alice.sh("echo a >/dev/stdout; echo b >/dev/stderr")["stderr"] == "b\n"
    assert site.alice.sh("echo a >$(readlink /proc/$$/fd/1)", tty=True)["stdout"] == "a\n"
    assert site.alice.sh("ls /proc/$$/fd")["stdout"].split() == ["0", "1", "2"]


def test_the_default_environment_is_the_submitters_login(site):
    account = pwd.getpwnam("daemon")
    user = User(site, account.pw_uid, account.pw_gid, [site.socket.stat().st_gid])
    home = os.path.realpath(account.pw_dir)
    assert user.sh("echo $USER $HOME; pwd -P")["stdout"] == f"daemon {account.pw_dir}\n{home}\n"


def test_paths_are_opened_as_the_submitter(site):
    secret = site.alice.folder() / "secret"
    secret.write_text(f"#!/bin/sh\necho {SECRET}\n")
    secret.chmod(0o755)
    requests = [{"argv": ["cat"], "stdin": secret}, {"argv": [secret]},
                {"argv": ["cat", "secret"], "cwd": secret.parent}]
    for request in requests:
        assert SECRET in site.alice.wait(site.alice.submit(**request))["stdout"]
    # Until its exec, a job's first process has the worker's folder and memory.
    requests += [{"argv": ["ls"], "cwd": "/proc/self/cwd"},
                 *({"argv": ["cat"], "stdin": f"/proc/self/{name}"}
                   for name in ("mem", "maps", "environ"))]
    for request in requests:
        job = site.bob.wait(site.bob.submit(**request))
        assert job["unstarted"] and job["reason"].endswith("Permission denied"), job


def test_hooks_get_nothing_of_the_users(site):
    seen = site.scratch / "seen"
    hook = f"{{ id -u; pwd; umask; env; }} >>{seen}"
    pool = site.make_pool(on_start=hook, on_end=hook)
    site.alice.sh("true", pool=pool, cwd=site.alice.folder(), umask=0,
                  env={"PATH": f"/{SECRET}:/bin", "ENV": SECRET}, set_env={"BASH_ENV": SECRET})
    text = seen.read_text()
    assert text.count("0\n/\n0022\n") == text.count(f"TPOOL_UID={site.alice.uid}\n") == 2
    assert SECRET not in text


def test_a_warm_process_serves_one_user(site):
    pool = site.make_pool(size=1, warm="python3 -m tpool.warm json")
    code = "import os; print(os.getresuid(), file=open('/dev/stdout', 'w'))"
    for user in (site.alice, site.alice, site.bob, site.alice):
        job = user.wait(user.submit(["python3", "-c", code], pool=pool, cwd="/",
                                    env={"PATH": "/usr/bin:/bin"}))
        if "No module named" in job["stderr"]:
            pytest.skip("other users cannot read the build folder's Python package")
        assert job.get("warm") and job["stdout"] == f"{(user.uid,) * 3}\n", job


def test_a_launcher_runs_as_the_owner_and_serves_no_other(site):
    pool = site.make_pool(size=1, launcher="env")
    users = [User(site, account.pw_uid, account.pw_gid, [site.socket.stat().st_gid])
             for account in map(pwd.getpwnam, ("daemon", "nobody"))]
    worker = f"/proc/{site.root.call('daemon.info')['pid']}/exe"
    if site.instance.run("test", "-x", os.readlink(worker), code=None,
                         **users[0].as_self()).returncode:
        pytest.skip("other users cannot run the programs of the build folder")
    for user in users * 2:
        job = user.sh("id -u; stat -c %u /proc/$PPID", pool=pool, cwd="/")
        assert job["stdout"] == f"{user.uid}\n" * 2, job


def test_root_may_read_and_change_any_job_but_a_retry_stays_its_owners(site):
    alice, root = site.alice, site.root
    done = alice.sh("id -u", set_env={"TOKEN": SECRET})["id"]
    assert SECRET in json.dumps(root.call("job.get", id=done, env=True))
    [again] = root.call("job.retry", ids=[done])["ids"]
    assert alice.wait(again)["stdout"] == root.wait(again)["stdout"] == f"{alice.uid}\n"
    running = alice.start()
    assert root.call("job.cancel", pool=site.pool)["changed"] == []
    assert root.call("job.cancel", pool=site.pool, user=str(alice.uid))["changed"] == [running]


def test_an_owners_retry_has_the_groups_of_today(site):
    alice = site.alice
    before = User(site, alice.uid, alice.gid, [*alice.groups, 61099])
    job = before.sh("id -G")
    [again] = alice.call("job.retry", ids=[job["id"]])["ids"]
    assert "61099" in job["stdout"] and "61099" not in alice.wait(again)["stdout"]


def test_last_is_ones_own(site):
    for forget in (False, True):
        jobs = {user: user.submit(forget=forget) for user in (site.alice, site.bob)}
        for user, job in jobs.items():
            user.wait(job)
        assert all(user.select(last=True) == [job] for user, job in jobs.items())


# Sharing

def start_order(site, jobs):
    ended = [site.root.wait(job) for job in jobs]
    return [job["id"] for job in sorted(ended, key=lambda job: job["started"])]


@pytest.mark.parametrize("through", ["one pool", "one resource"])
def test_users_take_turns_and_a_priority_orders_only_ones_own(site, through):
    fields = {}
    if through == "one resource":
        if ACCOUNTS:
            pytest.skip("it needs a config file of its own")
        site.restart(config="resources:\n  licence: 1\n")
        fields = {"need": "licence"}
    pool = site.pool if fields else site.make_pool(size=1)
    blocker = site.alice.start(pool=pool, **fields)
    hers = [site.alice.submit(pool=pool, priority=100 + i, **fields) for i in range(5)][::-1]
    his = [site.bob.submit(pool=pool, **fields) for _ in range(2)]
    if not fields:
        assert site.bob.call("job.get", id=his[1])["reason"] == "third in the queue"
    site.alice.call("job.cancel", ids=[blocker])
    assert start_order(site, hers + his) == [his[0], hers[0], his[1], *hers[1:]]


def test_a_freed_worker_goes_to_whoever_has_fewer(site):
    hers = [site.alice.start() for _ in range(4)]
    more = site.alice.submit(SLEEP)
    his = [site.bob.submit(SLEEP) for _ in range(3)]
    for freed, taker in zip(hers, his[:2] + [more]):
        site.alice.call("job.cancel", ids=[freed])
        wait_until(lambda: site.root.state(taker) == "running", f"job {taker} to start")
    assert site.bob.state(his[2]) == "queued"


def test_a_full_queue_refuses_and_discards_only_ones_own(site):
    alice, bob = site.alice, site.bob
    pool = site.make_pool(size=1, queue=2, paused=True)
    his = bob.submit(pool=pool, priority=-1)
    hers = [alice.submit(pool=pool) for _ in range(2)]
    assert alice.rpc.error("job.submit", argv=["true"], pool=pool).kind == "full"
    bob.submit(pool=pool)
    site.root.call("pool.set", name=pool, on_full="discard-oldest")
    alice.submit(pool=pool)
    assert alice.wait(hers[0])["state"] == "discarded" and bob.state(his) == "queued"


@own_daemon
def test_retention_counts_each_users_jobs(site):
    site.restart(config="retention:\n  count: 2\n")
    his = [site.bob.submit() for _ in range(2)]
    wait_until(lambda: site.bob.select(state="succeeded") == his, "his jobs to end")
    hers = [site.alice.submit() for _ in range(6)]
    wait_until(lambda: len(site.alice.select(all=True)) == 2, "her oldest jobs to go")
    assert site.bob.select(all=True) == his and set(site.alice.select(all=True)) < set(hers)
    assert site.bob.call("pool.get", name=site.pool)["finished"] == {"succeeded": 4}


@own_daemon
def test_one_user_cannot_take_all_workers(site):
    pool = site.make_pool(size=600)
    gate = Gate(site.scratch / "gate")
    jobs = site.alice.call("job.submit_many", jobs=[{}] * 513, shared={
        "argv": ["flock", "--shared", gate, "true"], "pool": pool})["ids"]
    assert site.bob.sh("true", pool=pool)["state"] == "succeeded"
    assert "as many jobs running" in site.alice.call("job.get", id=jobs[-1])["reason"]
    site.alice.call("job.cancel", ids=jobs[:1])
    wait_until(lambda: site.alice.state(jobs[-1]) == "running", "her last job to start")
    # To cancel them all at once would starve the tests that run meanwhile.
    gate.release()
    for job in jobs:
        site.alice.wait(job)


def test_one_user_cannot_take_all_connections(site):
    for _ in range(512):
        site.alice.connect().call("client.hello")
    assert "one user may have 512" in site.alice.connect().receive()["error"]["message"]
    assert site.bob.sh("true")["state"] == "succeeded"


@own_daemon
def test_one_user_cannot_take_all_room_for_batches(site):
    job = {"argv": ["x" * (1 << 20)]}
    with pytest.raises(RpcError, match="the batches of one user"):
        for _ in range(30):
            site.alice.connect().call("job.submit_many", jobs=[{}] * 10, shared=job, more=True)
    assert site.bob.call("job.submit_many", jobs=[job], more=True) == {"staged": 1}


@own_daemon
def test_one_user_cannot_take_all_room_for_unfinished_messages(site):
    connections = [site.alice.connect() for _ in range(3)]
    for connection, size in zip(connections, (15, 10, 10)):
        connection.send_raw(b"x" * (size << 20))
    assert "of one user" in connections[0].receive()["error"]["message"]


# Faults

@own_daemon
def test_owners_outlast_the_daemon(site):
    running = site.alice.start()
    held = site.alice.submit(["id", "-u"], hold=True)
    site.restart()
    for job in (running, held):
        site.bob.denied("job.cancel", ids=[job])
    site.alice.call("job.release", ids=[held])
    assert site.alice.wait(held)["stdout"] == f"{site.alice.uid}\n"


@own_daemon
def test_a_plain_daemon_on_the_shared_folder_runs_no_users_job_as_root(site):
    held = site.alice.submit(["id", "-u"], hold=True)
    site.instance.stop()
    assert not site.socket.exists()
    site.instance.start()
    site.instance.call("job.release", ids=[held])
    assert site.instance.wait(held)["stdout"] == f"{site.alice.uid}\n"
    site.restart()


def test_the_sweep_kills_only_the_owners_processes(site):
    alice = site.alice
    job = alice.start(["sh", "-c", "setsid sleep 600 & echo $TPOOL_JOB_MARK $! $$; wait"])
    mark, *hers = alice.call("job.output", id=job, stdout=0, wait=True)["stdout"]["data"].split()
    # Root lends Alice a process, as sudo does, and she gives it the mark.
    lender = site.instance.spawn(
        "sh", "-c", f"setpriv --reuid {alice.uid} env TPOOL_JOB_MARK={mark} "
        "sh -c 'echo there; exec sleep 600' & exec sleep 600")
    assert lender.stdout.readline() == b"there\n"
    [worker] = [worker for worker in site.root.call("pool.get", name=site.pool)["worker_list"]
                if worker["job"] == job]
    os.kill(worker["pid"], signal.SIGKILL)
    assert alice.wait(job)["state"] == "lost"
    assert not any(alive(int(pid)) for pid in hers) and alive(lender.pid)


# tpctl

def test_tpctl_reaches_the_shared_daemon_also_from_inside_a_job(site):
    alice, pool = site.alice, site.make_pool(size=1)
    inner = [site.tpctl, "run", "-p", pool, "--", "id", "-u"]
    assert alice.ctl("run", "-p", pool, "--", *inner).stdout == f"{alice.uid}\n".encode()
    assert list(alice.folder().iterdir()) == []


def test_tpctl_shows_whose_job_holds_a_place(site):
    job = site.alice.start(["sh", "-c", f"sleep 600 # {SECRET}"])
    name = ACCOUNTS[0] if ACCOUNTS else str(site.alice.uid)
    for verb in (["list"], ["list", "--user", name], ["status", job]):
        text = site.bob.ctl(*verb).stdout.decode()
        assert name in text and "running" in text and SECRET not in text
    for verb in ("log", "cancel", "await"):
        assert b"belongs to another user" in site.bob.ctl(verb, job, code=125).stderr


def test_completion_asks_the_shared_daemon(site):
    offered = site.bob.ctl("complete", "--", "--system", "submit", "--pool", site.pool[:-1])
    assert site.pool in offered.stdout.decode()


def test_map_makes_no_pool_for_a_user(site):
    refusal = site.alice.ctl("map", "-j", 2, "echo", input="a\n", code=125).stderr
    assert b"-j needs a pool" in refusal and b"with -p" in refusal
    assert site.alice.ctl("map", "-p", site.pool, "echo", input="a\nb\n").stdout == b"a\nb\n"


@own_daemon
def test_only_root_with_a_known_group_starts_it(instance, scratch):
    env = {"TPOOL_SYSTEM_SOCKET": scratch / "socket"}
    refusal = instance.run(program("tpoold"), "--system", "--group", "no-such", env=env, code=1)
    assert b"there is no group 'no-such'" in refusal.stderr
    assert b"ask root to start" in instance.ctl("--system", "list", env=env, code=125).stderr
    scratch.chmod(0o755)
    copy = shutil.copy(program("tpoold"), scratch)
    assert b"needs root" in instance.run(copy, "--system", user=61001, cwd="/", env=env,
                                         code=1).stderr
