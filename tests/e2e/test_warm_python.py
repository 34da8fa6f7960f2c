"""A Python program gives the same result warm and cold."""

import json
import sys

import pytest

from support.pools import Pool

PYTHON = sys.executable
PROGRAMS = {
    "facts": "import sys\nprint(sys.argv, sys.path, sys.executable, sys.orig_argv, sys.flags)",
    "main": "print([(k, getattr(v, 'name', v)) for k, v in vars().copy().items()"
            " if k != '__spec__'])",
    "environment": "import os\nprint(sorted(v for v in os.environ.items()"
                   " if not v[0].startswith('TPOOL_')), sorted(os.environ))",
    "process": "import os, signal\nprint(os.getcwd(), os.umask(0), os.listdir('/proc/self/fd'),"
               " os.getsid(0) == os.getpid(), signal.pthread_sigmask(0, []), signal.getsignal(2))",
    "streams": "import sys\nfor s in sys.stdin, sys.stdout, sys.stderr:\n"
               "    print(s, s.seekable(), s.line_buffering, s.errors, s.isatty())",
    "bytes": "import sys\nsys.stdout.buffer.write(bytes(range(256)) * 1000)",
    "order": "import os\nprint('buffered')\nos.write(1, b'direct')",
    "exit code": "import sys\nprint('a', end='')\nsys.exit(7)",
    "exit text": "raise SystemExit('no good')",
    "abrupt": "import os\nprint('lost')\nos._exit(3)",
    "traceback": "import json\ntry:\n    json.loads('{')\nexcept ValueError as e:\n"
                 "    raise KeyError(1) from e",
    "syntax error": "def (",
    "compile warning": "print(1 is 1)",
    "recursion": "import sys\nprint(sys.getrecursionlimit())\ndef f():\n    f()\nf()",
    "interrupt": "import atexit\natexit.register(print, 'bye')\nraise KeyboardInterrupt",
    "signal": "import os\nos.kill(os.getpid(), 9)",
    "excepthook": "import sys\nsys.excepthook = lambda *a: 1 / 0\nraise OSError(2, 'x')",
    "atexit": "import atexit\natexit.register(lambda: 1 / 0 if 0 else print('__file__' in"
              " globals()))\natexit.register(print, 'first')",
    "no excepthook": "import sys\ndel sys.excepthook\nraise OSError(2, 'x')",
    "no builtins": "import builtins as b\nb.isinstance = b.type = b.int = b.len = None\n1 / 0",
    "exit in atexit": "import atexit, sys\natexit.register(sys.exit, 3)",
    "own fork": "import os, random\nr, w = os.pipe()\nif not os.fork():\n"
                "    os.write(w, random.randbytes(8)), os._exit(0)\n"
                "print(os.read(r, 8) == random.randbytes(8), os.wait()[1])",
    "thread ids": "import os, threading as t\nprint(t.main_thread().native_id == os.getpid())",
    "set order": "print([x for x in {8, 0, 16}])",
    "destructor": "class A:\n    def __del__(self):\n        print('gone')\na = A()\na.me = a",
    "unclosed file": "f = open(1, 'w', closefd=False)\nf.write('never flushed')",
    "generator": "def g():\n    try:\n        yield\n    finally:\n        print('end')\n"
                 "x = g()\nnext(x)",
    "thread": "import threading\nthreading.Thread(target=lambda:"
              " (threading.main_thread().join(), print('late'))).start()",
    "closed stdout": "import os\nprint('x')\nos.close(1)",
    "c output": "import ctypes\nctypes.CDLL(None).printf(b'from C')",
    "multiprocessing": "import multiprocessing as m\ndef f(x):\n    return x * x\n"
                       "with m.Pool(2) as p:\n    print(p.map(f, range(5)))",
    "subprocess": "import subprocess\nsubprocess.run('echo $HOME; ls /proc/self/fd', shell=True)",
    "asyncio": "import asyncio\nprint(asyncio.run(asyncio.sleep(0, 'woke')))",
    "argparse": "import argparse\nargparse.ArgumentParser().parse_args()",
    "logging": "import logging, warnings\nlogging.warning('w')\nwarnings.warn('careful')",
    "numpy": "import numpy as np\nprint(np.linalg.inv(np.eye(3) * 2) @ np.arange(3))",
    "numpy seeded": "import numpy as np\nnp.random.seed(1)\nprint(np.random.normal(size=3))",
    "numpy faults": "import numpy as np\nprint(np.ones(1) / 0)\nnp.ones(2) + np.ones(3)",
}
NOT_FORKED = {"syntax error", "compile warning"}


def warm_pool(tpool, modules="", **settings):
    return Pool(tpool, size=1, warm=f"{PYTHON} -m tpool.warm {modules}", **settings)


def run(tpool, *words, pool="p", **fields):
    fields = {"cwd": str(tpool.work), "env": tpool.env} | fields
    return tpool.wait(tpool.enqueue([PYTHON, *words], pool=pool, **fields))


def result(tpool, job):
    stdout = job["stdout"] if "stdout" in job else tpool.ctl("log", job["id"]).stdout
    return stdout, job["stderr"], job["exit_code"], job["signal"]


@pytest.mark.parametrize("way", ["script", "-m", "-c"])
def test_programs_give_the_same_result(tpool, way):
    warm_pool(tpool, "numpy json argparse logging")
    (tpool.work / "sub").mkdir()
    for number, (name, text) in enumerate(PROGRAMS.items()):
        (tpool.work / "sub" / f"p{number}.py").write_text(text + "\n")
        words = {"script": [f"sub/p{number}.py"], "-m": ["-m", f"sub.p{number}"],
                 "-c": ["-c", text]}[way] + ["one", "é two"]
        fields = {"set_env": {"PYTHONDONTWRITEBYTECODE": "1"}}
        cold, warm = run(tpool, *words, pool="default", **fields), run(tpool, *words, **fields)
        assert result(tpool, warm) == result(tpool, cold), name
        assert warm["warm"] == (way == "-m" or name not in NOT_FORKED), warm.get("cold_reason")


def test_no_state_passes_and_generators_differ_unless_seeded(tpool):
    (tpool.work / "lib.py").write_text(
        "import random, numpy\nseen = []\nfree, fixed = random.Random(), random.Random(1)\n"
        "new, set = numpy.random.default_rng(), numpy.random.default_rng(1)\n")
    warm_pool(tpool, "lib")
    text = """import json, os, random, numpy, lib
print(json.dumps([[lib.seen, os.getenv('LEFT'), lib.fixed.random(), lib.set.random()],
    [random.random(), numpy.random.rand(), lib.free.random(), lib.new.random()]]))
lib.seen.append(1); os.environ['LEFT'] = '1'"""
    jobs = [run(tpool, "-c", text), run(tpool, "-c", text), run(tpool, "-c", text, pool="default")]
    assert jobs[0]["warm"] and jobs[1]["warm"]
    (same1, drawn1), (same2, drawn2), (cold, _) = [json.loads(job["stdout"]) for job in jobs]
    assert same1 == same2 == cold
    assert all(a != b for a, b in zip(drawn1, drawn2))


@pytest.mark.parametrize("changed", ["lib.py", "value.txt"])
def test_a_changed_file_is_loaded_anew(tpool, changed):
    (tpool.work / "lib.py").write_text("value = open('value.txt').read()\n")
    (tpool.work / "value.txt").write_text("old")
    warm_pool(tpool, "lib")
    assert run(tpool, "-c", "import lib; print(lib.value)")["stdout"] == "old\n"
    (tpool.work / changed).write_text("new" if changed == "value.txt" else "value = 'new'\n")
    job = run(tpool, "-c", "import lib; print(lib.value)")
    assert (job["stdout"], job["warm"]) == ("new\n", True)


def test_only_a_real_change_of_environment_replaces_the_program(tpool):
    (tpool.work / "lib.py").write_text("import os\nloader, mode = os.getpid(), os.getenv('MODE')\n")
    warm_pool(tpool, "lib")
    text = "import lib, os; print(lib.loader, lib.mode, os.getenv('OLDPWD'))"
    first, second, third, fourth = [
        run(tpool, "-c", text, set_env=variables)["stdout"].split()
        for variables in ({"SHLVL": "1"}, {"OLDPWD": "/a"}, {"SHLVL": "2"}, {"MODE": "x"})]
    assert first[0] == second[0] == third[0] != fourth[0]
    assert (second[1:], third[1:], fourth[1:]) == (["None", "/a"], ["None"] * 2, ["x", "None"])


def test_variables_that_the_shell_resets_are_the_jobs_own(tpool):
    warm_pool(tpool)
    job = run(tpool, "-c", "import os; print(os.environ['IFS'], os.environ['OPTIND'])",
              set_env={"IFS": ":", "OPTIND": "7"})
    assert (job["stdout"], job["warm"]) == (": 7\n", True)


def test_a_variable_of_one_job_does_not_reach_the_next_ones_children(tpool):
    warm_pool(tpool)
    text = "import os; os.execvp('printenv', ['printenv', 'OLDPWD'])"
    jobs = [run(tpool, "-c", text, set_env=given)
            for given in ({"OLDPWD": "/a"}, {"OLDPWD": "/b"}, {}, {"OLDPWD": "/b"})]
    assert [job["stdout"] for job in jobs] == ["/a\n", "/b\n", "", "/b\n"]
    assert all(job["warm"] for job in jobs)


def test_each_job_sees_one_fork(tpool):
    (tpool.work / "lib.py").write_text(
        "import os\nseen = []\nos.register_at_fork(before=lambda: seen.append('before'),\n"
        "    after_in_parent=seen.clear, after_in_child=lambda: seen.append(os.getpid()))\n")
    warm_pool(tpool, "lib")
    for _ in range(2):
        job = run(tpool, "-c", "import lib, os; print(lib.seen == ['before', os.getpid()])")
        assert job["stdout"] == "True\n"


def test_what_cannot_be_served_runs_cold_and_says_why(tpool):
    warm_pool(tpool, "json")
    other = tpool.root / "other"
    other.mkdir()
    (other / "json.py").write_text("print('local')")
    tpool.run(PYTHON, "-m", "venv", "--without-pip", "venv")
    assert run(tpool, "-c", "")["warm"]
    for argv, cwd, output, reason in [
        (["echo", "hi"], tpool.work, "hi\n", "is not the warm interpreter"),
        (["venv/bin/python", "-c", "import sys; print(sys.prefix[-4:])"], tpool.work, "venv\n",
         "is not the warm interpreter"),
        ([PYTHON, "-O", "-c", "print(__debug__)"], tpool.work, "False\n", "option -O"),
        ([PYTHON, "-c", "import json"], other, "local\n", "shadows the loaded module json"),
    ]:
        job = tpool.wait(tpool.enqueue(argv, pool="p", cwd=str(cwd), env=tpool.env))
        assert (job["stdout"], job["warm"]) == (output, False)
        assert reason in tpool.ctl("status", job["id"]).stdout.decode()


@pytest.mark.parametrize("text, reason", [
    ("print('loading')", "prints as it loads"),
    ("f = open(__file__)", "open, which jobs would share"),
    ("import threading as t\nt.Thread(target=t.Event().wait, daemon=True).start()", "a thread"),
])
def test_a_module_that_does_not_survive_a_fork_makes_jobs_cold(tpool, text, reason):
    (tpool.work / "lib.py").write_text(text)
    warm_pool(tpool, "lib")
    job = run(tpool, "-c", "import lib")
    assert job["state"] == "succeeded" and reason in job["cold_reason"]


def test_a_database_that_is_left_open_is_closed(tpool):
    warm_pool(tpool, "sqlite3")
    job = run(tpool, "-c", "import os, sqlite3\ndb = sqlite3.connect('data')\n"
              "db.executescript('PRAGMA journal_mode = WAL; CREATE TABLE t(x)')\n"
              "print(os.path.exists('data-wal'))")
    assert (job["stdout"], job["warm"]) == ("True\n", True)
    assert not (tpool.work / "data-wal").exists()
