"""What a loaded module keeps does not pass from one warm job to the next."""

import sys

import pytest

from support.pools import Pool


def run_twice(tpool, library, expression):
    (tpool.work / "lib.py").write_text(library)
    Pool(tpool, size=1, warm=f"{sys.executable} -m tpool.warm lib")
    argv = [sys.executable, "-c", f"import os; from lib import *; print({expression})"]
    jobs = [tpool.wait(tpool.enqueue(argv, pool="p", cwd=str(tpool.work), env=tpool.env))
            for _ in range(2)]
    assert [(job["state"], job["stderr"]) for job in jobs] == [("succeeded", "")] * 2
    return jobs


@pytest.mark.parametrize("library, check, reason", [
    ("import multiprocessing\nlock = multiprocessing.Lock()", "lock.acquire(False)", "a lock"),
    ("import mmap\nm = mmap.mmap(-1, 1)", "(m[0], m.write(b'x')) == (0, 1)", "memory"),
    ("import tempfile\nd = tempfile.mkdtemp(dir='.')", "not os.rmdir(d)", "temporary"),
    ("import tempfile\nd = tempfile.TemporaryDirectory(dir='.')", "bool(d.name)", "temporary"),
    ("import os\nslot = os.getenv('TPOOL_SLOT')", "slot == '0'", "reads TPOOL_SLOT"),
    ("import os\nos.chdir('/')", "os.getcwd() == '/'", "working folder"),
])
def test_what_forks_would_share_or_miss_makes_jobs_cold(tpool, library, check, reason):
    for job in run_twice(tpool, library, check):
        assert job["stdout"] == "True\n" and reason in job["cold_reason"]


@pytest.mark.parametrize("setup, draw, differs", [
    ("r.normal()", "r.normal()", True),
    ("r.seed()", "r.rand()", True),
    ("r.seed(); r.normal(size=1001)", "r.normal()", True),
    ("root = r.SeedSequence()", "r.default_rng(root.spawn(1)[0]).random()", True),
    ("r.seed(1); r.normal()", "r.normal(size=2)", False),
    ("root = r.SeedSequence(1)", "r.default_rng(root).random()", False),
])
def test_numpy_draws_differ_unless_seeded(tpool, setup, draw, differs):
    first, second = run_twice(tpool, f"import numpy.random as r\n{setup}", draw)
    assert first["warm"] and second["warm"]
    assert (first["stdout"] != second["stdout"]) == differs


@pytest.mark.parametrize("change, reason", [
    ("insert(0, '/first')", None),
    ("insert(1, '/second')", None),
    ("insert(0, os.path.dirname(__file__))", None),
    ("insert(0, os.path.dirname(__file__) + '/vendor')", "helper is in both"),
    ("insert(0, sys.path[0] + '/vendor')", "sys.path"),
    ("pop(0)", "sys.path"),
])
def test_what_a_module_does_to_the_search_path_stays(tpool, change, reason):
    tpool.sh("mkdir vendor && touch helper.py vendor/helper.py")
    for job in run_twice(tpool, f"import os, sys\nsys.path.{change}", "sys.path"):
        cold = tpool.wait(tpool.enqueue(job["argv"], cwd=str(tpool.work), env=tpool.env))
        assert job["stdout"] == cold["stdout"]
        assert reason in job["cold_reason"] if reason else job["warm"]
