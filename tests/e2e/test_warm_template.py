"""The process of which warm jobs are copies lives long, and its past shows in none of them."""

import os
import signal
import sys

import pytest

from support import alive, processes, wait_until
from support.pools import Pool


def start(tpool, library=""):
    (tpool.work / "lib.py").write_text(library)
    return Pool(tpool, size=1, warm=f"{sys.executable} -m tpool.warm lib")


def enqueue(tpool, *words, pool="p", folder=".", **fields):
    variables = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": str(tpool.work)}
    return tpool.enqueue([sys.executable, *words], pool=pool, cwd=str(tpool.work / folder),
                         env=tpool.env | variables, **fields)


def run(tpool, *words, **fields):
    return tpool.wait(enqueue(tpool, *words, **fields))


def run_as_cold(tpool, *words):
    cold, warm = run(tpool, *words, pool="default"), run(tpool, *words)
    for field in ("stdout", "stderr", "exit_code"):
        assert warm[field] == cold[field]
    return warm


def template_and_checker(tpool):
    template = int(run(tpool, "-c", "import lib; print(lib.loader)")["stdout"])
    [checker] = processes.children(template)
    return template, checker.pid


LOADER = "import os\nloader = os.getpid()\n"
KEPT = {
    "handlers that are methods of threading": (
        "import os, threading\ns = threading.Semaphore()\n"
        "os.register_at_fork(before=s.acquire, after_in_parent=s.release,"
        " after_in_child=s.release)",
        "print(s.acquire(False))"),
    "a handler of SIGCHLD": (
        "import signal\nsignal.signal(signal.SIGCHLD, lambda *_: print('a child has ended'))",
        "print(signal.pthread_sigmask(0, [])); signal.raise_signal(signal.SIGCHLD)"),
    "the main module": ("import __main__ as main", "x = 1; print(main.x, main.__file__)"),
    "text in the buffer of C's stdout": (
        "import ctypes\nctypes.CDLL(None).printf(b'loaded')", "print('hello')"),
    "a print of its own": (
        "import builtins, os\nbuiltins.print = lambda *_, **__: os.write(1, b'x')", "print()"),
    "a stream of its own": (
        "import sys\nclass Loud:\n    def write(self, text): sys.__stdout__.write(text.upper())\n"
        "    def flush(self): pass\nsys.stdout = Loud()", "print('hello')"),
}
NOT_KEPT = {
    "a timer": ("import signal\nsignal.alarm(3600)", "print(signal.alarm(0) > 0)", "timer"),
    "a name in the main module": ("import __main__\n__main__._x = 1", "print(_x)", "__main__"),
    "a redirection": ("import os\nos.dup2(os.open(os.devnull, os.O_WRONLY), 2)",
                      "os.write(2, b'hidden')", "standard stream"),
    "a generator of its own": (
        "import random\nclass Fixed(random.Random):\n"
        "    def seed(self, value): self.value = value\nr = Fixed(7)",
        "print(r.value)", "seeds itself"),
    "a hidden warning": ("import warnings\nwarnings.simplefilter('ignore')", "print(1 is 1)",
                         "compiles with a warning"),
    "a failure before the fork": (
        "import sys\nsys.addaudithook(lambda event, arguments:"
        " event == 'os.chdir' and type(arguments[0]) is int and 1 / 0)", "", "did not fork"),
}


@pytest.mark.parametrize("case", [*KEPT.values(), *NOT_KEPT.values()], ids=[*KEPT, *NOT_KEPT])
def test_what_a_module_sets_up_works_as_in_a_cold_run(tpool, case):
    library, text, *reason = case
    start(tpool, library)
    (tpool.work / "job.py").write_text(f"from lib import *\n{text}\n")
    for _ in range(2):
        job = run_as_cold(tpool, "job.py")
        assert job["state"] == "succeeded"
        assert reason[0] in job["cold_reason"] if reason else job["warm"]


def test_a_module_without_a_name_is_an_error(tpool):
    start(tpool)
    assert run_as_cold(tpool, "-m", "")["state"] == "failed"


def test_a_folder_as_stdin_is_left_to_the_interpreter(tpool):
    start(tpool)
    job = run(tpool, "-c", "", stdin=str(tpool.work))
    assert "<stdin> is a directory" in job["stderr"] and not job["warm"]


def test_strict_comparisons_of_bytes_leave_jobs_warm(tpool):
    Pool(tpool, size=1, warm=f"{sys.executable} -bb -m tpool.warm")
    (tpool.work / "job.py").write_text("b'' == ''")
    assert run_as_cold(tpool, "-bb", "job.py")["warm"]
    assert run_as_cold(tpool, "-bb", "-c", "b'' == ''")["warm"]


def test_the_compiler_imports_nothing_from_the_last_jobs_folder(tpool):
    Pool(tpool, size=1, warm=f"{sys.executable} -m tpool.warm")
    tpool.sh("mkdir one two && touch one/job.py")
    # This codec imports modules from the search path.
    (tpool.work / "two/job.py").write_text(
        "# coding: idna\nimport sys\n"
        "print([path for path in sys.path_importer_cache if path.endswith('/one')])\n")
    assert run(tpool, "one/job.py")["warm"] and run_as_cold(tpool, "two/job.py")["warm"]


def test_a_signal_between_jobs_runs_no_handler(tpool):
    start(tpool, LOADER + "import signal\nlogs = []\n"
          "signal.signal(signal.SIGHUP, lambda *_: logs.append(open('log', 'a')))")
    template, _ = template_and_checker(tpool)
    os.kill(template, signal.SIGHUP)
    assert run_as_cold(tpool, "-c", "import lib; print(lib.logs)")["warm"]


@pytest.mark.parametrize("victim", [0, 1], ids=["template", "checker"])
def test_either_process_takes_the_other_along(tpool, victim):
    start(tpool, LOADER)
    both = template_and_checker(tpool)
    processes.end(both[victim], signal.SIGKILL)
    wait_until(lambda: not any(map(alive, both)))
    assert run_as_cold(tpool, "-c", "print(1)")["warm"]


def test_a_job_that_waits_for_a_fifo_can_be_cancelled(tpool):
    start(tpool, LOADER)
    tpool.sh("mkfifo fifo && mkdir sub")
    both = template_and_checker(tpool)
    job = enqueue(tpool, "-c", "", folder="sub", stdin=str(tpool.work / "fifo"))
    wait_until(lambda: processes.working_directory(both[1]) == tpool.work / "sub")
    tpool.ctl("cancel", job)
    assert tpool.wait(job)["state"] == "cancelled"
    wait_until(lambda: not any(map(alive, both)))
