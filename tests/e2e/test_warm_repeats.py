"""A script that has run warm many times still meets each change as a cold run would."""

import os
import sys
import time

import pytest

from support import wait_until
from support.pools import Pool

SCRIPT = "import json, sys\nprint(1, sys.argv, sys.path[0], json.__file__, sys.prefix)\n"

CHANGES = {
    "arguments": "true",
    "script rewritten": "printf 'print(2)' 1<>one/script.py && echo ' #' >>one/script.py",
    "script replaced": "echo 'print(3)' >new && mv new one/script.py",
    "script removed": "rm one/script.py",
    "link turned to the same file": "ln -sfn two current",
    "module beside it": "touch one/json.py",
    "folder becomes a package": "touch one/json/__init__.py",
    "module on the search path": "touch library/json.py",
    "program earlier on PATH": "ln -s /bin/echo early/python3",
    "program replaced": "ln -sf /bin/echo late/python3",
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=list(CHANGES))
def test_a_change_reaches_the_next_job(tpool, change):
    work = tpool.work
    tpool.sh("mkdir -p one/json two library early late && ln -s one current")
    (work / "one/script.py").write_text(SCRIPT)
    os.link(work / "one/script.py", work / "two/script.py")
    (work / "late/python3").symlink_to(sys.executable)
    env = tpool.env | {"PATH": f"{work}/early:{work}/late:{tpool.env['PATH']}",
                       "PYTHONPATH": str(work / "library"), "PYTHONDONTWRITEBYTECODE": "1"}
    Pool(tpool, size=1, warm="python3 -m tpool.warm json")
    # Nothing is remembered of a file that has only just changed.
    wait_until(lambda: time.time() - (work / "late").stat().st_ctime > 0.05)

    def run(pool, word):
        argv = ["python3", "current/script.py", word]
        return tpool.wait(tpool.enqueue(argv, pool=pool, cwd=str(work), env=env))

    assert all(run("p", str(turn))["warm"] for turn in range(4))
    tpool.sh(change)
    cold = run("default", "last")
    for warm in (run("p", "last"), run("p", "last")):
        for field in ("state", "stdout", "stderr"):
            assert warm[field] == cold[field]
