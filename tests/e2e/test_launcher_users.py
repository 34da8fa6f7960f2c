"""Launchers under `tpoold --system`. They need accounts, so two of the system's stand in."""

import os
import pwd
import re

import pytest
from e2e.test_users import GROUP, SECRET, Site, User
from support import wait_until
from support.launchers import for_anyone

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


def account(site, name):
    entry = pwd.getpwnam(name)
    return User(site, entry.pw_uid, entry.pw_gid, [GROUP])


@pytest.fixture
def site(instance, scratch):
    instance.env["SLURM_TOKEN"] = SECRET
    site = Site(instance, scratch)
    site.one, site.two = account(site, "daemon"), account(site, "bin")
    yield site
    site.close()


def make_pool(site, **settings):
    site.pool = site.make_pool(launcher=for_anyone(site.scratch, "env SLURM_AS=$(id -u)"),
                               **settings)


def test_the_launcher_runs_as_the_owner_and_serves_no_one_else(site):
    make_pool(site, size=1)
    users = [site.one, site.one, site.two, site.root]
    results = [user.sh("echo $SLURM_AS $(id -u) >/dev/stdout") for user in users]
    assert [each["stdout"] for each in results] == [f"{user.uid} {user.uid}\n" for user in users]
    assert [each["worker"][-1] for each in results] == ["1", "1", "2", "3"]
    assert SECRET not in site.one.sh("env")["stdout"]


def test_status_names_the_owners_account(site):
    shown = site.two.ctl("status", site.one.submit(hold=True)).stdout.decode()
    assert re.search(r"^ *user +daemon$", shown, re.MULTILINE), shown


def test_an_adopted_worker_keeps_its_user(site):
    make_pool(site, size=1)
    job = site.one.submit(["sh", "-c", "echo up; exec sleep 600"])
    wait_until(lambda: site.instance.ctl("--system", "log", job).stdout, "the job to begin")
    site.restart()
    site.one, site.two = account(site, "daemon"), account(site, "bin")
    site.one.call("job.cancel", ids=[job])
    worker = site.one.wait(job)["worker"]
    assert site.one.sh("true")["worker"] == worker
    result = site.two.sh("id -u")
    assert result["stdout"] == f"{site.two.uid}\n" and result["worker"] != worker


def test_a_user_who_waits_gets_part_of_a_full_pool(site):
    make_pool(site, size=2)
    first, _ = site.one.start(), site.one.start()
    third = site.one.submit(["sleep", "600"])
    other = site.two.submit(["sleep", "600"])
    site.one.call("job.cancel", ids=[first])
    wait_until(lambda: site.two.state(other) == "running", "the other user's job")
    assert site.one.state(third) == "queued"


def test_one_users_failed_launches_hold_no_one_else_back(site):
    make_pool(site, size=1)
    job = site.alice.submit()
    wait_until(lambda: "needs an account" in site.alice.call("job.get", id=job)["reason"], "why")
    assert site.one.sh("true")["state"] == "succeeded"
    assert site.alice.state(job) == "queued"
    assert "needs an account" in site.alice.call("pool.get", name=site.pool)["launch_error"]
    assert "launch_error" not in site.one.call("pool.get", name=site.pool)
