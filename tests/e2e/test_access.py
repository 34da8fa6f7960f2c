"""An instance is its owner's alone."""

import json
import os
import stat

import pytest

from support import job_command

NOBODY = 65534


def test_the_folder_is_private_whatever_the_umask(instance):
    instance.ctl("run", *job_command("fill-out", 1 << 20), umask=0)
    assert stat.S_IMODE(instance.dir.stat().st_mode) == 0o700
    files = [path for path in instance.dir.rglob("*") if not path.is_symlink()]
    assert files and [path for path in files if path.stat().st_mode & 0o077] == []


def test_a_folder_that_was_open_is_closed(instance):
    instance.dir.mkdir()
    instance.dir.chmod(0o755)
    instance.start()
    assert stat.S_IMODE(instance.dir.stat().st_mode) == 0o700


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
def test_another_user_is_refused_even_where_the_modes_let_them_in(tpool, scratch):
    for path in (scratch, tpool.root, tpool.dir, tpool.socket):
        path.chmod(0o777)
    call = {"jsonrpc": "2.0", "id": 1, "method": "job.submit", "params": {"argv": ["true"]}}

    def submit_as(user):
        return tpool.run("socat", "-d", "-d", "-t", 30, "-", f"UNIX-CONNECT:{tpool.socket}",
                         input=json.dumps(call) + "\n", user=user, cwd="/", code=None)

    refused = submit_as(NOBODY)
    assert b"successfully connected" in refused.stderr
    assert b'"result"' not in refused.stdout
    assert tpool.call("job.select", all=True)["ids"] == []
    assert b'"result"' in submit_as(0).stdout


def test_an_environment_is_shown_only_when_asked_for(tpool):
    job = tpool.enqueue(["true"], env={"TOKEN": "hunter2"}, set_env={"OTHER": "hunter3"})
    replies = [tpool.wait(job), tpool.job(job), tpool.call("job.list"), tpool.call("job.overview")]
    assert "hunter" not in json.dumps(replies)
    assert "hunter2" in json.dumps(tpool.call("job.get", id=job, env=True))
