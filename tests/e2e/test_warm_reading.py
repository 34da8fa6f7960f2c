"""Programs that prepare their imports, or look at their own stack, warm and cold."""

import sys

import pytest

from support.pools import Pool

SET = "os.environ['MODE'] = 'x'"
SHOW = "print(lib.mode)"
COLD = {
    f"import os\n{SET}\nimport lib\n{SHOW}": "environment before it imports lib",
    f"import os\nos.environ.setdefault('MODE', 'x')\nfrom user import lib\n{SHOW}": "environment",
    f"import os\ndef f():\n    import lib\n    {SHOW}\n{SET}\nf()": "environment",
    "import sys\nsys.path.insert(0, 'vendor')\nimport json": "sys.path before it imports json",
    "import sys\nsys.path[:0] = ['vendor']\nimport json": "sys.path",
    "import traceback\ntraceback.print_stack()": "print_stack",
    "import inspect\nprint(inspect.stack()[-1].filename)": "inspect.stack",
    "import logging\nlogging.warning('w', stack_info=True)": "stack_info",
    "import sys\nsys.setprofile(lambda *event: None)": "setprofile",
}
WARM = [
    f"import os, lib\n{SET}\nimport user\n{SHOW}",
    f"import os\n{SET}\nimport json",
    "import os\nmode = os.environ.get('MODE')\nimport lib",
    "import sys, json\nsys.path.insert(0, 'vendor')\nimport json.decoder, os",
    "import sys\nsys.path.append('vendor')\nimport json",
    "import os, threading\nprint(threading.main_thread().native_id == os.getpid())",
]


@pytest.mark.parametrize("words", [["job.py"], ["-m", "job"]])
def test_the_result_is_that_of_a_cold_run(tpool, words):
    (tpool.work / "vendor").mkdir()
    (tpool.work / "vendor/json.py").write_text("print('vendored')")
    (tpool.work / "lib.py").write_text("import os\nmode = os.getenv('MODE')")
    (tpool.work / "user.py").write_text("import lib")
    Pool(tpool, size=1, warm=f"{sys.executable} -m tpool.warm lib json threading")
    fields = {"cwd": str(tpool.work), "env": tpool.env | {"PYTHONDONTWRITEBYTECODE": "1"}}
    for text in [*COLD, *WARM]:
        (tpool.work / "job.py").write_text(text)
        cold, warm = [tpool.wait(tpool.enqueue([sys.executable, *words], pool=pool, **fields))
                      for pool in ("default", "p")]
        assert cold["state"] == warm["state"] == "succeeded", text
        assert (warm["stdout"], warm["stderr"]) == (cold["stdout"], cold["stderr"]), text
        assert warm["warm"] if text in WARM else COLD[text] in warm["cold_reason"], text
