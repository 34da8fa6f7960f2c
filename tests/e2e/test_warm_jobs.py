"""A forked job is a job like any other."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from support import alive, processes, program, wait_until
from support.pools import Pool, every_way
from support.programs import BUILD, SOURCE

PYTHON = sys.executable
WARM = f"{PYTHON} -m tpool.warm json"


def python(text):
    return [PYTHON, "-c", text]


def waiting_at(gate, before=""):
    return python(f"import os, subprocess\n{before}\nsubprocess.run({gate.command()})\nprint('on')")


def is_keeper(pid):
    try:
        return Path(f"/proc/{pid}/comm").read_text() == "tpoold-keeper\n"
    except OSError:
        return False


def keepers():
    return [process.pid for process in processes.descendants()
            if processes.program_name(process.pid) == "tpoold-worker"
            and is_keeper(process.pid)]


@every_way
def test_a_job_is_the_workers_own_child(tpool, way):
    pool = Pool(tpool, way, size=1, warm=WARM, nice=19)
    job = tpool.wait(pool.enqueue(python(
        "import os; print(os.getppid(), os.nice(0), os.umask(0), os.environ['TPOOL_JOB_ID'])"),
        umask=0o27))
    assert job["stdout"].split() == [str(pool.worker_pids()[0]), "19", "23", str(job["id"])]
    assert job["warm"] and job["cpu_time"] > 0
    assert b" warm\n" in tpool.ctl("status", job["id"]).stdout


def test_stdin_comes_from_a_file_or_the_client(tpool):
    Pool(tpool, size=1, warm=WARM)
    (tpool.work / "in").write_text("filed")
    echo = python("import sys; print(sys.stdin.read(), sys.stdin.seekable())")
    assert tpool.ctl("run", "-p", "p", "--stdin", "in", "--", *echo).stdout == b"filed True\n"
    assert tpool.ctl("run", "-p", "p", "-i", "--", *echo, input="piped").stdout == b"piped False\n"
    assert tpool.job(1)["warm"] and tpool.job(2)["warm"]
    assert b"cannot enter" in tpool.ctl("run", "-p", "p", "--cwd", "/no/where", "--", *echo,
                                        code=126).stderr


def test_cancel_ends_the_tree_and_spares_the_warm_program(tpool):
    pool, gate = Pool(tpool, size=1, warm=WARM), tpool.gate()
    job = pool.enqueue(waiting_at(gate, "os.fork() or os.setsid()"))
    pids, before = gate.wait_arrived(2), keepers()
    tpool.ctl("cancel", job)
    assert tpool.job(job)["warm"] and not any(map(alive, pids))
    assert tpool.wait(pool.enqueue(python("")))["warm"]
    assert len(before) == 1 and keepers() == before


def test_the_time_limit_holds(tpool):
    job = Pool(tpool, warm=WARM).enqueue(waiting_at(tpool.gate()), timeout=1)
    assert tpool.wait(job)["state"] == "timed-out"


def test_a_job_outlives_the_daemon_and_the_warm_program(tpool):
    pool, gate = Pool(tpool, size=1, warm=WARM), tpool.gate()
    job = pool.enqueue(waiting_at(gate))
    gate.wait_arrived()
    tpool.restart(signal.SIGKILL)
    processes.end(*keepers(), signal.SIGTERM)
    gate.release()
    ended = tpool.wait(job)
    assert (ended["state"], ended["stdout"], ended["warm"]) == ("succeeded", "on\n", True)
    assert tpool.wait(pool.enqueue(python("")))["warm"]


def test_a_killed_worker_leaves_nothing(tpool):
    pool, gate = Pool(tpool, size=1, warm=WARM), tpool.gate()
    job = pool.enqueue(waiting_at(gate))
    [pid] = gate.wait_arrived()
    processes.end(pool.worker_pids()[0], signal.SIGKILL)
    assert tpool.wait(job)["state"] == "lost" and not alive(pid)
    wait_until(lambda: not any(alive(process.pid) for process in processes.descendants()
                               if processes.program_name(process.pid).startswith("python")))


def test_a_program_that_fails_to_start_fails_each_job_once(tpool):
    starts, trace = tpool.work / "starts", tpool.trace()
    pool = Pool(tpool, size=1, warm=f"echo >>{starts}; {WARM} no_such_module")
    for _ in range(2):
        job = tpool.wait(pool.enqueue(trace.command()))
        assert (job["state"], job["exit_code"]) == ("failed", 126)
        assert "No module named 'no_such_module'" in job["stderr"]
        assert "warm program exited with 1" in job["reason"]
    assert starts.read_text() == "\n\n" and not trace.pids()
    pool.call("set", warm="")
    assert "warm" not in tpool.wait(pool.enqueue(["true"]))


@pytest.mark.parametrize("how", ["cancel", "hook-timeout"])
def test_a_program_that_hangs_is_ended(tpool, how):
    gate = tpool.gate()
    pool = Pool(tpool, warm=" ".join(gate.command()), hook_timeout=3600 if how == "cancel" else 5)
    job = pool.enqueue(["true"])
    [pid] = gate.wait_arrived()
    if how == "cancel":
        tpool.ctl("cancel", job)
    assert how in tpool.wait(job)["reason"] and not alive(pid)


def test_a_c_program_is_forked_and_replaced_when_rebuilt(tpool):
    own = tpool.work / "warmjob"
    shutil.copy(program("warmjob"), own)
    (tpool.work / "in").write_text(" input")
    Pool(tpool, size=1, warm=str(own), env={"LD_LIBRARY_PATH": str(BUILD / "client/lib")})
    for job in 1, 2, 3:
        if job == 3:
            own.unlink()
            shutil.copy(program("warmjob"), own)
        outcome = tpool.ctl("run", "-p", "p", "--stdin", "in", "./warmjob", "a b", "", code=2)
        assert outcome.stdout.decode() == f"warm run 1 of job {job} in {tpool.work}: [a b] [] input"
    assert tpool.ctl("run", "-p", "p", "echo", "other").stdout == b"other\n"
    assert tpool.ctl("run", program("warmjob")).stdout.startswith(b"cold")


def test_an_installation_serves_a_venv_and_pip_installs_the_client(instance):
    stage, source, path = instance.root / "stage", instance.root / "source", os.environ["PATH"]
    instance.run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage,
                 env={"PATH": path})
    [tpctl] = stage.rglob("bin/tpctl")
    assert list(stage.rglob("*-packages/tpool/py.typed"))
    instance.run(PYTHON, "-m", "venv", "--without-pip", "venv")
    env = {"PATH": f"{instance.work}/venv/bin:{tpctl.parent}:/usr/bin:/bin"}
    instance.run(tpctl, "pool", "create", "py", "--warm", "python3 -m tpool.warm json", env=env)
    shutil.copytree(SOURCE / "client/python", source / "client/python")
    shutil.copy(SOURCE / "pyproject.toml", source)
    instance.run(PYTHON, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target",
                 "site", source)
    text = ("import tpool; print(tpool.Client().submit(['python3', '-c', ''], pool='py')"
            ".result().fields['warm'])")
    text = "import sys; sys.path.append('site'); " + text
    assert instance.run("venv/bin/python3", "-c", text, env=env).stdout == b"True\n"
